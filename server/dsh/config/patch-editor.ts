/**
 * Adds and removes the bridge's row in the text of a patch file, preserving all other characters. Each result is parsed
 * again, and the edit throws if the user's rows changed in value.
 */
import { isDeepStrictEqual } from 'node:util'
import { isCollection, isMap, isPair, isSeq, type ParsedNode } from 'yaml'
import { createError } from '../../model/error.ts'
import { getLineStart, type PatchList, parsePatch, spliceText } from './patch-parser.ts'

export const BRIDGE_ROW_ID = 'dsh-attic-bridge'

const detectNewline = (text: string) => /\r\n|\r|\n/.exec(text)?.[0] ?? '\n'
const ensureTrailingNewline = (text: string) => (/[^\r\n]$/.test(text) ? text + detectNewline(text) : text)

/** Returns the end offset of `node` without trailing comments, which a block collection's `range` includes. */
function getEndOffset(node: ParsedNode): number {
  if (!isCollection(node) || node.flow) return node.range[1]
  const lastItem = node.items.at(-1)
  return getEndOffset((isPair(lastItem) ? (lastItem.value ?? lastItem.key) : lastItem) as ParsedNode)
}

/** Returns the offsets of item `index` with its separator: whole lines in a block list. */
export function findItemRange(text: string, list: PatchList, index: number): [from: number, to: number] {
  const item = list.items[index] as ParsedNode
  const [start, end] = [item.range[0], getEndOffset(item)]
  if (list.flow) return [start, end + (/^\s*, ?/.exec(text.slice(end))?.[0].length ?? 0)]
  const token = list.srcToken?.type === 'block-seq' ? list.srcToken.items[index] : undefined
  const dashOffset = token?.start.find(({ type }) => type === 'seq-item-ind')?.offset ?? start
  const contentEnd = text.slice(0, end).trimEnd().length
  return [
    getLineStart(text, dashOffset),
    contentEnd + (/^[^\r\n]*(\r\n|\r|\n)?/.exec(text.slice(contentEnd))?.[0].length ?? 0),
  ]
}

const removeListItem = (text: string, list: PatchList, index: number) =>
  spliceText(text, ...findItemRange(text, list, index))

/** Returns `rows` without the bridge's entry. */
function listUserRows(rows: unknown[]): unknown[] {
  return rows.flatMap((row) => {
    const { insert, ...otherFields } = Object(row)
    if (!Array.isArray(insert)) return [row]
    const userEntries = insert.filter((entry) => entry?.id !== BRIDGE_ROW_ID)
    return insert.length && !userEntries.length ? [] : [{ ...otherFields, insert: userEntries }]
  })
}

function validateEdit(before: string, after: string): string {
  if (isDeepStrictEqual(listUserRows(parsePatch(before).rows), listUserRows(parsePatch(after).rows))) return after
  throw createError('config.unsupported-layout')
}

function stripBridgeRows(text: string): string {
  const { list } = parsePatch(text)
  for (const [index, row] of list?.items.entries() ?? []) {
    const inserted = isMap(row) ? (row.get('insert', true) as unknown) : undefined
    if (!list || !isSeq(inserted)) continue
    const entryIndex = inserted.items.findIndex((entry) => isMap(entry) && entry.get('id') === BRIDGE_ROW_ID)
    if (entryIndex < 0) continue
    return stripBridgeRows(
      inserted.items.length > 1
        ? removeListItem(text, inserted as PatchList, entryIndex)
        : removeListItem(text, list, index),
    )
  }
  return text
}

/**
 * Returns an empty string if `text` contained only the bridge's row. Appends `[]` if only comments remain, because DSH
 * fails to start with a comment-only patch file.
 */
export function removeBridgeRow(text: string): string {
  const stripped = stripBridgeRows(text)
  if (stripped === text || stripped === '') return stripped
  return validateEdit(
    text,
    parsePatch(stripped).list ? stripped : `${ensureTrailingNewline(stripped)}[]${detectNewline(text)}`,
  )
}

export function addBridgeRow(original: string, url: string): string {
  const text = stripBridgeRows(original)
  const { list } = parsePatch(text)
  // The row disables itself if the plugin's files are missing, for example after the home is moved. A missing plugin
  // prevents DSH from starting, and without its `package.json` the bridge could make model requests fail.
  const existsExpression = `(name) => process.getBuiltinModule('fs').existsSync(new URL(name, '${url.replaceAll("'", '%27')}'))`
  const disabledExpression = `!['', 'package.json'].every(${existsExpression})`
  const fields = [
    `id: ${BRIDGE_ROW_ID}`,
    `name: ${JSON.stringify(url)}`,
    `disabled: !!js ${JSON.stringify(disabledExpression)}`,
  ]
  if (list?.flow) {
    const row = `{ insert: [{ ${fields.join(', ')} }] }${list.items.length ? ', ' : ''}`
    return validateEdit(original, spliceText(text, list.range[0] + 1, list.range[0] + 1, row))
  }
  const firstRowOffset = list ? getLineStart(text, list.range[0]) : 0
  const indent = ' '.repeat(list ? list.range[0] - firstRowOffset : 0)
  const row = [
    '- insert: # Lets dsh-attic work while DSH runs. `dsh-attic disconnect` removes this.',
    ...fields.map((field, index) => `    ${index ? ' ' : '-'} ${field}`),
  ]
    .map((line) => indent + line + detectNewline(text))
    .join('')
  if (!list) return validateEdit(original, ensureTrailingNewline(text) + row)
  // Inserts the row first, so that the user's rows can override it, and above the comments of the former first row.
  const insertOffset = text.slice(0, firstRowOffset).search(/(?<![^\r\n])([ \t]*#[^\r\n]*(\r\n|\r|\n))*$/)
  return validateEdit(original, spliceText(text, insertOffset, insertOffset, row))
}
