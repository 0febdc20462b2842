/** The framing rule: reads every whole row of a log file, whatever damage lies between them. */

import { FileWindow } from '../../filesystem/file-window.ts'
import { createError } from '../../model/error.ts'
import { isObject, parseJsonObject } from '../../model/json.ts'
import type { Generation } from '../diagnosis/generations.ts'
import { isHeader } from '../diagnosis/log-check.ts'
import { assertWithinLimits, getDamageOffset, hasCrowdedHeader } from '../diagnosis/log-file-check.ts'
import { readLineChunks } from '../log/events.ts'
import { findNextMagic } from '../log/frames.ts'
import { splitLines } from '../log/lines.ts'
import type { Report } from './findings.ts'
import { getFirstSeq, getTime, isCount, type JsonObject, type ParsedLog, type RawEvent, type Row } from './rows.ts'

/** A repair holds the log in memory. */
const MAX_DECODED_BYTES = 512 * 2 ** 20
/** A failed parse is slow, and a small compressed file can hold millions of lines. */
const MAX_INVALID_LINE_COUNT = 100_000
/** The keys that DSH writes first, or an object directly after another. In a JSON string, quotes would be escaped. */
const ROW_START_PATTERN = /(?=\{"type":"[^"\\]{1,128}","(?:seq0?|version)":\d)|(?<=\})(?=\{"\w+":)/

export interface LoadedLog extends ParsedLog {
  /** Absent if `header` is reconstructed. */
  headerLine?: Buffer
}

function parseRow(line: Buffer): Row | undefined {
  const event = parseJsonObject(line.toString())
  return isObject(event) && typeof event.type === 'string' ? { event: event as RawEvent, line } : undefined
}

/** Finds the rows in a line that lost its newline, or has a torn row, a byte order mark or zeros beside them. */
const salvageRows = (line: Buffer) =>
  line
    .toString()
    .split(/[\0\n]+/)
    .flatMap((text) => text.split(ROW_START_PATTERN))
    .flatMap((text) => (text.startsWith('{') && parseRow(Buffer.from(`${text.trim()}\n`))) || [])

/** Returns the lines at `offset`, if a tool has written them into a compressed log without compressing them. */
function readUncompressedRange(file: FileWindow, offset: number | undefined): Buffer | undefined {
  if (offset === undefined || file.readRange(offset, offset + 2).toString() !== '{"') return undefined
  return file.readRange(offset, findNextMagic(file, offset))
}

/** `fallbackHeader` is used if the log has none. */
export async function loadLog(generation: Generation, report: Report, fallbackHeader?: JsonObject): Promise<LoadedLog> {
  if (await hasCrowdedHeader(generation)) report('crowded-header')
  const rows: Row[] = []
  let [lineCount, byteCount] = [0, 0]
  const file = new FileWindow(generation.path)
  try {
    for await (const chunk of readLineChunks(file, generation.compressed, 0)) {
      assertWithinLimits(chunk)
      byteCount += chunk.bytes.length
      if (byteCount > MAX_DECODED_BYTES) throw createError('repair.too-large', { limit: MAX_DECODED_BYTES / 2 ** 20 })
      for (const line of splitLines(chunk.bytes)) {
        const row = parseRow(line)
        lineCount++
        if (!row) report('invalid-line', undefined, { line: lineCount })
        if (lineCount - rows.length > MAX_INVALID_LINE_COUNT) throw createError('log.too-many-invalid-lines')
        for (const each of row ? [row] : salvageRows(line)) rows.push(each)
      }
      if (chunk.damageAfter?.code === 'torn') report('torn-tail')
      else if (chunk.damageAfter) report('corrupt-frame', undefined, { offset: getDamageOffset(chunk) })
      const remains = [chunk.incompleteLine, readUncompressedRange(file, getDamageOffset(chunk))]
      for (const row of remains.flatMap((bytes) => (bytes ? salvageRows(bytes) : []))) rows.push(row)
    }
  } finally {
    file.close()
  }

  const headerRow = rows[0]?.event.type === 'session' ? rows.shift() : undefined
  const isIntact = isHeader(headerRow?.event)
  const header: JsonObject | undefined = isIntact
    ? headerRow.event
    : fallbackHeader && { createdAt: rows[0] && getTime(rows[0]), ...fallbackHeader }
  if (!header) throw createError('repair.no-header')
  if (!isIntact) report('lost-header')
  const { seedLength } = header
  let isInherited = generation.version <= 1 && isCount(seedLength)
  let origin = -1
  for (const row of rows) {
    const seq = getFirstSeq(row.event)
    origin = isCount(seq) ? seq : origin + 1
    isInherited &&= origin < Number(seedLength)
    Object.assign(row, { origin, isInherited })
  }
  return { header, headerLine: isIntact ? headerRow.line : undefined, rows }
}

/** Rows that no rule changed keep their bytes. */
export function serializeLog({ header, rows }: ParsedLog, original: LoadedLog): Buffer[] {
  const serialize = (value: object) => Buffer.from(`${JSON.stringify(value)}\n`)
  const headerLine = (header === original.header && original.headerLine) || serialize(header)
  return [headerLine, ...rows.map(({ event, line }) => line ?? serialize(event))]
}
