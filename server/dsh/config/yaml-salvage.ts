/**
 * Makes a YAML file parse by turning its damaged blocks into comments. It works on lines decoded as Latin-1, one
 * character per byte, so that every other byte is written back unchanged in any encoding.
 */
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { type ConfigEdit, transcodeUtf16 } from './fault.ts'

export interface SalvageRules {
  /** Returns the line of the first error, from 1. Must accept a text that has only comments. */
  findErrorLine(text: string): number | undefined
  /** Matches a line that starts a top-level item, if no other match is indented less. */
  itemPattern: RegExp
  /** Whether a block that is nested directly under the line `parent` can be removed without the rest of its item. */
  isSeparable(parent: string): boolean
  /** Matches each line with its terminator, if a carriage return alone does not end one. */
  linePattern?: RegExp
  /** Appended if only comments remain. */
  emptyContent?: string
}

/** The indexes of a first line, and of the line after the last. */
export type LineRange = [start: number, end: number]

const BYTE_ORDER_MARK = '\xEF\xBB\xBF'
const LINE_PATTERN = /[^\r\n]*(\r\n|\r|\n)|[^\r\n]+/g
/** These bound the parsing work on the main thread. Beyond them, the rest of the item or file is commented out. */
const MAX_DAMAGED_ITEMS = 20
const MAX_CANDIDATES = 10
const MAX_SALVAGED_BYTES = 64_000
/** How many lines from the reported one the damage may be. */
const MAX_ERROR_DISTANCE = 2

const getIndent = (line: string) => line.search(/[^ ]|$/)
const hasContent = (line: string) => !/^[ \t]*(#|\r?\n?$)/.test(line)
const isMarker = (line: string) => /^(%|---\s*(#|$))/.test(line)
const opensBlock = (line: string) => /:\s*(#.*\s*)?$/.test(line)
const isEmptyCollection = (line: string) => /^(\[ *\]|\{ *\})\s*(#|$)/.test(line)

/** The lines of a file, some of which have become comments. */
export class CommentedFile {
  readonly #original: Buffer
  readonly #byteOrderMark: string
  readonly #changes: CodedMessage[] = []
  readonly #commentedIndexes = new Set<number>()
  /** Each has its line terminator. */
  readonly lines: string[]

  constructor(original: Buffer, linePattern = LINE_PATTERN) {
    this.#original = original
    const transcoded = transcodeUtf16(original)
    if (transcoded) this.#changes.push(createMessage('config.converts-encoding'))
    const text = (transcoded ?? original).toString('latin1')
    this.#byteOrderMark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : ''
    this.lines = text.slice(this.#byteOrderMark.length).match(linePattern) ?? []
    if (text.includes('\0')) this.#changes.push(createMessage('config.removes-nul'))
    if (/^\0+$/.test(this.lines.at(-1) ?? '')) this.lines.pop()
    for (const [index, line] of this.lines.entries())
      if (!hasContent(line)) this.lines[index] = line.replaceAll('\0', '')
  }

  commentOut([start, end]: LineRange): void {
    for (let index = start; index < end; index++) {
      const line = this.lines[index] ?? ''
      // For the `yaml` package, a carriage return without a line feed is content.
      if (!hasContent(line) && !/^[ \t]*\r$/.test(line)) continue
      this.lines[index] = `# ${line.replaceAll('\0', '')}`
      this.#commentedIndexes.add(index)
    }
  }

  /** Returns the first `lineCount` lines as DSH would decode them, without those in `omitted`. */
  decodeText(lineCount = this.lines.length, [start, end]: LineRange = [0, 0]): string {
    const lines = this.lines.slice(0, lineCount).toSpliced(start, end - start)
    return Buffer.from(lines.join(''), 'latin1').toString()
  }

  #describeComments(): CodedMessage[] {
    const ranges: LineRange[] = []
    for (const index of [...this.#commentedIndexes].sort((a, b) => a - b)) {
      const last = ranges.at(-1)
      if (last && !this.lines.slice(last[1], index).some(hasContent)) last[1] = index + 1
      else ranges.push([index, index + 1])
    }
    return ranges.map(([start, end]) =>
      end - start === 1
        ? createMessage('config.comments-line', { line: end })
        : createMessage('config.comments-lines', { line: start + 1, limit: end }),
    )
  }

  createEdit(emptyContent?: string): ConfigEdit {
    const changes = [...this.#changes, ...this.#describeComments()]
    let text = this.lines.join('')
    if (emptyContent && this.lines.every((line) => !hasContent(line) || isMarker(line))) {
      const newline = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n'
      text += (/[^\r\n]$/.test(text) ? newline : '') + emptyContent + newline
      changes.push(createMessage('config.adds-empty-list'))
    }
    return { original: this.#original, content: Buffer.from(this.#byteOrderMark + text, 'latin1'), changes }
  }
}

/** Returns the top-level items. The first range is what precedes them, and may be empty. */
function splitItems(lines: string[], { itemPattern }: SalvageRules): LineRange[] {
  const isItem = (line: string) => hasContent(line) && !isMarker(line) && itemPattern.test(line)
  const itemIndent = lines.filter(isItem).reduce((indent, line) => Math.min(indent, getIndent(line)), Infinity)
  const isBoundary = (line: string) => /^(?![ \t]).*\0/.test(line) || (isItem(line) && getIndent(line) === itemIndent)
  const starts = [0, ...lines.keys().filter((index) => isBoundary(lines[index] ?? ''))]
  return starts.map((start, index) => [start, starts[index + 1] ?? lines.length])
}

/** Returns the blocks of an item near `errorIndex` that can be removed alone: the smallest first, then the nearest. */
function listCandidates(
  lines: string[],
  [start, end]: LineRange,
  errorIndex: number,
  rules: SalvageRules,
): LineRange[] {
  const indexes = [...lines.keys()].slice(start, end).filter((index) => hasContent(lines[index] ?? ''))
  const indents = lines.map((line) => getIndent(line.replace(/^\t/, ' '.repeat(8))))
  const getLineIndent = (index: number) => indents[index] ?? 0
  const getDistance = ([from, to]: LineRange) => Math.max(0, from - errorIndex, errorIndex - to + 1)
  const candidates = indexes.slice(1).flatMap((index, position): LineRange[] => {
    const indent = getLineIndent(index)
    const next = indexes.find((other) => other > index && getLineIndent(other) <= indent)
    if (getDistance([index, next ?? end]) > MAX_ERROR_DISTANCE) return []
    const parent = indexes.findLast((other) => other < index && getLineIndent(other) < indent)
    // Stray text after the item.
    if (indent <= getLineIndent(start) || parent === undefined) return [[index, end]]
    const hasSibling =
      indexes[position] !== parent || (next !== undefined && getLineIndent(next) > getLineIndent(parent))
    const keepsParentValue = hasSibling || !opensBlock(lines[parent] ?? '')
    return keepsParentValue && rules.isSeparable(lines[parent] ?? '') ? [[index, next ?? end]] : []
  })
  const getSize = ([from, to]: LineRange) => to - from
  return candidates
    .sort((a, b) => getSize(a) - getSize(b) || getDistance(a) - getDistance(b) || b[0] - a[0])
    .slice(0, MAX_CANDIDATES)
}

/** Finds the first item with which the file stops parsing. A parser's own position can be far from it. */
function findDamagedItem(file: CommentedFile, items: LineRange[], isValid: (text: string) => boolean): LineRange {
  let [low, high] = [0, items.length - 1]
  while (low < high) {
    const middle = (low + high) >> 1
    if (isValid(file.decodeText(items[middle]?.[1]))) low = middle + 1
    else high = middle
  }
  return items[low] ?? [0, file.lines.length]
}

export function salvageYaml(original: Buffer, rules: SalvageRules): ConfigEdit {
  const file = new CommentedFile(original, rules.linePattern)
  const { lines } = file
  const isValid = (text: string) => !text.includes('\0') && rules.findErrorLine(text) === undefined
  const items = splitItems(lines, rules)
  const firstItemIndex = items[1]?.[0] ?? 0
  // A list that is nested under a key would change its meaning at the top level.
  const isNested =
    /^ *-/.test(lines[firstItemIndex] ?? '') && opensBlock(lines.slice(0, firstItemIndex).findLast(hasContent) ?? '')
  if (isNested || file.decodeText().length > MAX_SALVAGED_BYTES) file.commentOut([0, lines.length])
  // What precedes the items can be valid alone, and would then exclude them all: the `[]` of DSH's template, for example.
  for (const [index, line] of lines.entries())
    if (index < firstItemIndex ? !isMarker(line) : items.length > 2 && isEmptyCollection(line))
      file.commentOut([index, index + 1])

  // An end marker is never needed, and whatever follows it would be a second document.
  for (const [index, line] of lines.entries()) if (/^\.\.\.\s*(#|$)/.test(line)) file.commentOut([index, index + 1])

  for (let damagedCount = 0; !isValid(file.decodeText()); damagedCount++) {
    const item = findDamagedItem(file, items, isValid)
    if (damagedCount >= MAX_DAMAGED_ITEMS) {
      file.commentOut([damagedCount > MAX_DAMAGED_ITEMS ? 0 : item[0], lines.length])
      if (damagedCount > MAX_DAMAGED_ITEMS) break
      continue
    }
    // The lines after a zero-filled block may belong to another item.
    const candidates = lines.slice(...item).some((line) => line.includes('\0'))
      ? []
      : listCandidates(lines, item, (rules.findErrorLine(file.decodeText(item[1])) ?? 1) - 1, rules)
    file.commentOut(candidates.find((range) => isValid(file.decodeText(item[1], range))) ?? item)
  }
  return file.createEdit(rules.emptyContent)
}
