/** Checks that DSH can load a patch file as a list of rows, and edits one that it cannot. */

import { isObject } from '../../model/json.ts'
import { createMessage } from '../../model/messages/message.ts'
import { type ConfigEdit, type ConfigFault, createReadFault, findEncodingFault, type LocatedCause } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { loadPatch } from './patch-loader.ts'
import { normalizePatchText, parseLeniently } from './patch-parser.ts'
import { describeSyntaxError, findLine } from './yaml-mapping.ts'
import { type SalvageRules, salvageYaml } from './yaml-salvage.ts'

export interface PatchFile {
  file: string
  bytes: Buffer
  text: string
  rows: Record<string, unknown>[]
}

/** Returns the line of the node at `path`. DSH's parser gives no positions, so this parses `text` with another. */
export function findPatchLine(text: string, path: readonly unknown[]): number {
  const document = parseLeniently(text)
  return 'contents' in document ? findLine(text, document, path) : 1
}

/** `rows` is null if `text` has no content. */
function inspectPatch(text: string): { rows: PatchFile['rows'] | null } | LocatedCause {
  const encodingFault = findEncodingFault(text)
  if (encodingFault) return encodingFault
  const result = loadPatch(text)
  if (!('value' in result)) {
    // The only error without a position is a second document.
    const offset = result.errorOffset ?? [...text.matchAll(/^(---|\.\.\.)/gm)].at(-1)?.index ?? 0
    return describeSyntaxError(text, offset)
  }
  const rows = result.value ?? null
  if (rows === null || (Array.isArray(rows) && rows.every(isObject))) return { rows }
  const line = findPatchLine(text, Array.isArray(rows) ? [rows.findIndex((row) => !isObject(row))] : [])
  return { line, cause: createMessage('config.not-a-row', { line }) }
}

const decodePatch = (bytes: Buffer) => normalizePatchText(bytes.toString())

/** Only whole rows and whole inserted entries are commented out, since a plugin may reject part of a config. */
const SALVAGE_RULES: SalvageRules = {
  findErrorLine(text) {
    const result = inspectPatch(text)
    if ('line' in result) return result.line
    // A lone `null` loads like an empty file, but is content that must be commented out.
    return !result.rows && /^\s*(null|~)\s*(#|$)/im.test(text) ? 1 : undefined
  },
  itemPattern: /^ *-(\s|$)/,
  isSeparable: (parent) => /^[\s-]*insert:\s*(#|$)/.test(parent),
  emptyContent: '[]',
}

/** Returns the rows that `edit` leaves, or undefined if DSH would reject its result. */
export function readEditedRows({ content }: ConfigEdit): unknown[] | undefined {
  const result = inspectPatch(decodePatch(content))
  return ('rows' in result && result.rows) || undefined
}

export function readPatchFile(files: FileTracker, file: string): PatchFile | ConfigFault | undefined {
  const content = files.readFile(file)
  if (!content) return undefined
  if ('errorCode' in content) return createReadFault('patch-invalid', file, content.errorCode)
  const { bytes } = content
  const text = decodePatch(bytes)
  const result = inspectPatch(text)
  if ('rows' in result && result.rows) return { file, bytes, text, rows: result.rows }
  const edit = salvageYaml(bytes, SALVAGE_RULES)
  return {
    code: 'patch-invalid',
    file,
    ...('rows' in result ? { line: 1, cause: createMessage('config.no-rows') } : result),
    edit: readEditedRows(edit) && edit,
  }
}
