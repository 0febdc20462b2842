/**
 * The parser for `cordis.patch.yml`. It accepts what DSH's parser (js-yaml 4) accepts, and never evaluates code: a
 * value tagged `!!js` becomes `{ __jsExpr: code }`, as in DSH. Error messages contain a line number and a cause, but
 * never file content, which may include secrets.
 */

import { type Document, isAlias, isMap, isSeq, type ParsedNode, parseDocument, YAMLError, type YAMLSeq } from 'yaml'
import { createError } from '../../model/error.ts'
import { isObject } from '../../model/json.ts'
import { getLineNumber } from './fault.ts'
import { loadPatch } from './patch-loader.ts'

export type PatchList = YAMLSeq.Parsed<ParsedNode>

export const getLineStart = (text: string, offset: number) => text.slice(0, offset).search(/(?<![^\r\n])[^\r\n]*$/)
export const spliceText = (text: string, from: number, to: number, insert = '') =>
  text.slice(0, from) + insert + text.slice(to)

// These patterns match the `yaml` package's messages, because `code` and range do not distinguish these errors from
// ones that DSH also rejects.
/** DSH's parser allows a flow collection or a quoted scalar to continue at any indentation. */
const UNDER_INDENTED_ERROR_PATTERN = /^(Flow (map|sequence) in block collection must be sufficiently|Missing closing)/
const UNSPACED_COMMENT_ERROR_PATTERN = /^Comments must be separated/

/**
 * Rewrites the whitespace that caused `error`, preserving the length of `text`. Returns undefined if the error is not
 * one that DSH's parser tolerates.
 */
function rewriteWhitespace(text: string, { code, message, pos: [offset] }: YAMLError): string | undefined {
  const errorLineStart = getLineStart(text, offset)
  // Handles a blank or comment line that starts with a tab and follows a block scalar.
  if (code === 'BAD_INDENT' && /^\t[ \t]*(#|\n|$)/.test(text.slice(errorLineStart)))
    return spliceText(text, errorLineStart, errorLineStart + 1, '#')
  const lineBreakOffset = text.indexOf('\n', text.slice(0, offset).trimEnd().length)
  if (!UNDER_INDENTED_ERROR_PATTERN.test(message) || lineBreakOffset < 0) return undefined
  const lineStart = getLineStart(text, lineBreakOffset)
  const line = text.slice(lineStart, lineBreakOffset).trimEnd()
  const from = lineStart + line.replace(/(^|\s)#[^"']*$/, '').length
  return spliceText(text, from, lineBreakOffset + 1, ' '.repeat(lineBreakOffset + 1 - from))
}

/**
 * Parses `original`, rewriting the whitespace that only the stricter `yaml` package rejects. Preserves offsets. Returns
 * the first error if DSH's parser rejects it too.
 */
export function parseLeniently(original: string): Document.Parsed<ParsedNode> | YAMLError {
  let text = original.replaceAll('\r\n', ' \n').replaceAll('\r', '\n')
  let firstError: YAMLError | undefined
  for (;;) {
    const document = parseDocument(text, {
      customTags: [{ tag: 'tag:yaml.org,2002:js', resolve: (code: string) => ({ __jsExpr: code }) }],
      keepSourceTokens: true,
      logLevel: 'error',
      prettyErrors: false,
      schema: 'core',
    })
    const error = document.errors.find(({ message }) => !UNSPACED_COMMENT_ERROR_PATTERN.test(message))
    if (!error) return document
    firstError ??= error
    const rewritten = rewriteWhitespace(text, error)
    if (rewritten === undefined) return firstError
    text = rewritten
  }
}

/**
 * Throws unless `text` is a list of rows. `list` has offsets into `text`, and is absent if `text` has only comments.
 */
export function parsePatch(text: string): { list?: PatchList; rows: unknown[] } {
  if (text.includes('\0')) throw createError('config.not-utf8')
  const document = parseLeniently(text)
  if (document instanceof YAMLError)
    throw createError('config.invalid-yaml', { line: getLineNumber(text, document.pos[0]), errorCode: document.code })
  const list = document.contents
  if (!list || list.range[0] === list.range[1]) return { rows: [] }
  if (!isSeq(list) || !list.items.every((row) => isMap(row) || isAlias(row))) throw createError('config.not-a-list')
  try {
    return { list, rows: document.toJS({ maxAliasCount: -1 }) }
  } catch {
    throw createError('config.unresolved-alias')
  }
}

/** Strips the BOM and normalizes line endings. Line numbers are preserved. */
export const normalizePatchText = (text: string) => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')

/** Returns only the row values: those that DSH loads, or else those of `parsePatch`, which throws as it does. */
export function parsePatchRows(text: string): unknown[] {
  const result = loadPatch(text)
  if ('value' in result && Array.isArray(result.value) && result.value.every(isObject)) return result.value
  // Only this parser's errors have a code.
  return parsePatch(normalizePatchText(text)).rows
}
