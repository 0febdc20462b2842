/** Word segmentation and normalization, shared by the index, queries and snippets. */

import { truncateText } from './text.ts'
import { type HighlightRanges, isConversationMessage, type Message } from './transcript.ts'

/** Han and kana, which are written without spaces: each character is a word, and a run of them a phrase. */
const UNSPACED_RANGES =
  '\\u3005-\\u3007\\u3041-\\u3096\\u30a1-\\u30fa\\u30fc\\u3400-\\u9fff\\uf900-\\ufaff\\u{20000}-\\u{3ffff}'
const CJK_PUNCTUATION = '，。、；：！？'
/** A private-use character that is indexed as a word, so that no phrase matches across it. */
export const PHRASE_SEPARATOR = '\ue000'

const UNSPACED_PATTERN = new RegExp(`[${UNSPACED_RANGES}]`, 'gu')
const CJK_PUNCTUATION_PATTERN = new RegExp(`[${CJK_PUNCTUATION}]`, 'g')
const WORD_PATTERN = new RegExp(
  `[${UNSPACED_RANGES}${CJK_PUNCTUATION}]\\p{M}*|(?!\\p{M})(?:(?![${UNSPACED_RANGES}])[\\p{L}\\p{N}\\p{M}])+`,
  'gu',
)
const NON_ASCII_PATTERN = /[^\0-\x7f]/
/** Runs that may hold accents or variant forms. Common Han has neither. */
const FOLDABLE_PATTERN = /[^\0-\x7f\u4e00-\u9fff\ue000]+/g

/** Letters that users type as ASCII, but that have no Unicode decomposition. */
const ASCII_EQUIVALENTS: Record<string, string> = { ł: 'l', ø: 'o', đ: 'd', ı: 'i', ß: 'ss' }

const removeDiacritics = (run: string) =>
  run
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/[łŁøØđĐıßẞ]/g, (letter) => ASCII_EQUIVALENTS[letter.toLowerCase()] ?? letter)
    .normalize('NFC')

/**
 * FTS5's `unicode61` treats private-use characters and those newer than Unicode 6.1, such as many emoji, as letters.
 */
const normalizeWordCharacters = (run: string) => removeDiacritics(run).replace(/[^\p{L}\p{N}\p{M}]/gu, ' ')

/** Folds case, diacritics and character width. */
export const foldText = (text: string) => text.replace(FOLDABLE_PATTERN, removeDiacritics).toLowerCase()

/** Prepares a chunk from `splitText` for the FTS5 tokenizer, which does its own case folding. */
export function toIndexText(text: string): string {
  if (!NON_ASCII_PATTERN.test(text)) return text
  return text
    .replace(CJK_PUNCTUATION_PATTERN, ` ${PHRASE_SEPARATOR} `)
    .replace(FOLDABLE_PATTERN, normalizeWordCharacters)
    .replace(UNSPACED_PATTERN, ' $& ')
}

const normalizeWord = (rawWord: string) => (CJK_PUNCTUATION.includes(rawWord) ? PHRASE_SEPARATOR : foldText(rawWord))

function extractJsonValues(json: string): string {
  const strings: string[] = []
  const stack: unknown[] = []
  try {
    stack.push(JSON.parse(json))
  } catch {
    // Arguments that are not JSON are indexed as they are.
    return json
  }
  // Not a reviver, which is many times slower.
  while (stack.length) {
    const value = stack.pop()
    if (typeof value !== 'object') strings.push(String(value))
    else for (const child of Object.values(value ?? {}).reverse()) stack.push(child)
  }
  return strings.join('\n')
}

/**
 * Returns the text that search covers. Tool arguments are decoded, since a JSON escape would merge with the next word.
 */
export function getSearchableText({ role, text }: Message): string {
  return role === 'tool' ? extractJsonValues(text) : isConversationMessage({ role }) ? text : ''
}

/** A sequence of adjacent words. `prefix` is set for an unquoted term, whose last word matches by prefix. */
export interface SearchTerm {
  words: string[]
  prefix: boolean
}

export function parseSearchTerms(query: string): SearchTerm[] {
  return [...query.matchAll(/["“”]([^"“”]*)["“”]|[^\s"“”]+/g)].flatMap(([match, quoted]) => {
    const words = (toIndexText(quoted ?? match)
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|\ue000/gu) ?? []) as string[]
    const trimmedWords = words.slice(
      words.findIndex((word) => word !== PHRASE_SEPARATOR),
      words.findLastIndex((word) => word !== PHRASE_SEPARATOR) + 1,
    )
    return trimmedWords.length ? { words: trimmedWords, prefix: quoted === undefined } : []
  })
}

/** Short enough to keep the match visible in a narrow row. Han and kana are double-width. */
const LEADING_CONTEXT_LENGTH = { spaced: 24, unspaced: 10 }
const SNIPPET_LENGTH = 220

/** Matches the folded text wherever the term does, and is much faster than tokenizing that text. */
const createPrefilter = ({ words }: SearchTerm) =>
  new RegExp(words.filter((word) => word !== PHRASE_SEPARATOR).join('[^\\p{L}\\p{N}]*'), 'u')
const prefilters = new WeakMap<SearchTerm, RegExp>()

/**
 * Finds the first match of any of `terms` in `text`, a chunk from `splitText`, and the others within `SNIPPET_LENGTH`
 * of it. `matchScore` equals `terms.length` if every term matched in that range.
 */
export function matchTerms(text: string, terms: SearchTerm[]): { marks: HighlightRanges; matchScore: number } {
  const marks: HighlightRanges = []
  const matchedTerms = new Set<SearchTerm>()
  const foldedText = foldText(text)
  const candidateTerms = terms.filter((term) =>
    (prefilters.get(term) ?? prefilters.set(term, createPrefilter(term)).get(term))?.test(foldedText),
  )
  const tokens: { word: string; start: number }[] = []
  for (const { 0: rawWord, index: start } of candidateTerms.length ? text.matchAll(WORD_PATTERN) : []) {
    if (marks[0] && start > marks[0][0] + SNIPPET_LENGTH) break
    tokens.push({ word: normalizeWord(rawWord), start })
    for (const term of candidateTerms) {
      const firstTokenIndex = tokens.length - term.words.length
      const matchesToken = (word: string, wordIndex: number) =>
        term.prefix && firstTokenIndex + wordIndex === tokens.length - 1
          ? tokens[firstTokenIndex + wordIndex]?.word.startsWith(word)
          : tokens[firstTokenIndex + wordIndex]?.word === word
      if (!term.words.every(matchesToken)) continue
      matchedTerms.add(term)
      const from = tokens[firstTokenIndex]?.start ?? start
      const overlappingRanges = marks.splice(marks.findLastIndex(([, end]) => end <= from) + 1)
      marks.push([Math.min(from, overlappingRanges[0]?.[0] ?? from), start + rawWord.length])
    }
  }
  // A term that occurs only beyond the snippet counts half.
  return { marks, matchScore: marks.length ? (matchedTerms.size + candidateTerms.length) / 2 : 0 }
}

/** Extracts one line of `text` around the first range in `marks`, and rebases the ranges onto it. */
export function buildSnippet(text: string, marks: HighlightRanges): { snippet: string; marks: HighlightRanges } {
  const matchStart = marks[0]?.[0] ?? 0
  const sliceLeadingContext = (length: number) => text.slice(Math.max(0, matchStart - length), matchStart)
  const leadingContext = sliceLeadingContext(
    sliceLeadingContext(LEADING_CONTEXT_LENGTH.spaced).search(UNSPACED_PATTERN) < 0
      ? LEADING_CONTEXT_LENGTH.spaced
      : LEADING_CONTEXT_LENGTH.unspaced,
  )
  const start =
    matchStart === leadingContext.length
      ? 0
      : matchStart - leadingContext.replace(/^[\udc00-\udfff]|^\w*\s+/, '').length
  const body = truncateText(text.slice(start, start + SNIPPET_LENGTH + 1), SNIPPET_LENGTH)
  const formatPrefix = (end: number) => (start ? '…' : '') + body.slice(0, end).replace(/\s+/g, ' ').trimStart()
  return {
    snippet: formatPrefix(body.length) + (start + body.length < text.length ? '…' : ''),
    marks: marks
      .filter(([from]) => from - start < body.length)
      .map(([from, to]) => [formatPrefix(from - start).length, formatPrefix(to - start).length]),
  }
}
