/** Removes one row or inserted entry from a valid patch file, and verifies that all others keep their values. */
import { isDeepStrictEqual } from 'node:util'
import { isSeq } from 'yaml'
import { asArray, asRecord } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import { type ConfigEdit, getLineNumber } from './fault.ts'
import { type PatchFile, readEditedRows } from './patch-check.ts'
import { findItemRange } from './patch-editor.ts'
import { type PatchList, parseLeniently, spliceText } from './patch-parser.ts'
import { CommentedFile } from './yaml-salvage.ts'

/** The index of a row, followed by a key and an index for each level of nesting. */
export type EntryPath = (string | number)[]

const getValue = (rows: unknown, path: EntryPath) => path.reduce((value, key) => asRecord(value)[key], rows)

function createEdit({ bytes }: PatchFile, path: EntryPath): ConfigEdit | undefined {
  const file = new CommentedFile(bytes)
  const text = file.lines.join('')
  const document = parseLeniently(text)
  const list = 'contents' in document && document.getIn(path.slice(0, -1), true)
  if (!isSeq(list)) return undefined
  const [from, to] = findItemRange(text, list as PatchList, Number(path.at(-1)))
  const line = getLineNumber(text, from)
  if (!list.flow) {
    file.commentOut([line - 1, getLineNumber(text, text.slice(0, to).trimEnd().length)])
    return file.createEdit('[]')
  }
  // A comment would also hide the other items on the line.
  const byteOrderMark = bytes.subarray(0, bytes.length - text.length)
  const content = Buffer.concat([byteOrderMark, Buffer.from(spliceText(text, from, to), 'latin1')])
  return { original: bytes, content, changes: [createMessage('config.removes-entry', { line })] }
}

/** Returns undefined if the layout does not allow it, for example because another row refers to the entry's anchor. */
export function removeEntry(patch: PatchFile, path: EntryPath): ConfigEdit | undefined {
  const expectedRows = structuredClone(patch.rows)
  const siblings = asArray(getValue(expectedRows, path.slice(0, -1)))
  // A block list without items is null, which DSH rejects as a group's config.
  if (path.length > 1 && siblings.length === 1) return removeEntry(patch, path.slice(0, -2))
  siblings.splice(Number(path.at(-1)), 1)
  const edit = createEdit(patch, path)
  return edit && isDeepStrictEqual(readEditedRows(edit), expectedRows) ? edit : undefined
}
