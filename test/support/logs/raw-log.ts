/** A log as parsed rows, which a test edits freely and then writes. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { constants, zstdCompressSync } from 'node:zlib'
import { formatLogName, getRelativeSessionPath } from '../../../server/dsh/layout.ts'

// biome-ignore lint/suspicious/noExplicitAny: a damaged row can have any shape
export type Row = any

export interface RawLog {
  header: Row
  /** A string is written as it is, without serialization. */
  rows: Row[]
}

const ROWS_PER_FRAME = 6

export const compressFrame = (text: string | Uint8Array) =>
  zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })

export const serializeRows = (rows: Row[]) =>
  rows.map((row) => `${typeof row === 'string' ? row : JSON.stringify(row)}\n`).join('')

/** Returns the rows of each frame. The first frame holds only the header. */
export function splitIntoBatches({ header, rows }: RawLog): Row[][] {
  const batches = [[header]]
  for (let index = 0; index < rows.length; index += ROWS_PER_FRAME)
    batches.push(rows.slice(index, index + ROWS_PER_FRAME))
  return batches
}

export const encodeBatches = (batches: Row[][]) => batches.map((rows) => compressFrame(serializeRows(rows)))

export const encodeRawLog = (log: RawLog) => Buffer.concat(encodeBatches(splitIntoBatches(log)))

/** Writes `bytes` as the log that `header` implies under `sessionsRoot`, and returns the session directory. */
export function writeLogBytes(sessionsRoot: string, header: Row, bytes: Buffer): string {
  const directory = join(sessionsRoot, getRelativeSessionPath(header))
  mkdirSync(directory, { recursive: true })
  writeFileSync(join(directory, formatLogName({ version: header.version, compressed: true })), bytes)
  return directory
}

/** Returns the number of seqs that `row` takes: one for each delta if it is packed. */
const countSeqs = (row: Row): number => ('seq0' in row ? (row.data.texts ?? row.data.args).length : 1)

const REFERENCE_KEYS = new Set(['sourceEventSeqs', 'sourceEventSeq', 'messageSeqs', 'shadowedSeqs'])
const RANGE_KEYS = new Set(['surfaceOp', 'shadowedRange'])

/** Makes the seqs of an unseeded `log` dense after rows were removed, or inserted with `seq: -1`. */
export function renumberRows(log: RawLog): void {
  const newSeqs = new Map<number, number>()
  let nextSeq = 0
  for (const row of log.rows) {
    const key = 'seq0' in row ? 'seq0' : 'seq'
    for (let offset = 0; offset < countSeqs(row); offset++) newSeqs.set(row[key] + offset, nextSeq + offset)
    row[key] = nextSeq
    nextSeq += countSeqs(row)
  }
  const mapSeq = (value) =>
    Array.isArray(value) ? value.map(mapSeq) : typeof value === 'number' ? (newSeqs.get(value) ?? value) : value
  log.rows = JSON.parse(JSON.stringify(log.rows), (key, value) => {
    if (REFERENCE_KEYS.has(key)) return mapSeq(value)
    if (!RANGE_KEYS.has(key) || typeof value !== 'object') return value
    return Object.fromEntries(Object.entries(value).map(([name, seq]) => [name, mapSeq(seq)]))
  })
}

function listBlockTexts(content: Row): string[] {
  if (typeof content === 'string') return [content]
  return (Array.isArray(content) ? content : []).flatMap((block) => {
    if (block?.type === 'tool-result') return listBlockTexts(block.content)
    return block?.type === 'text' && typeof block.text === 'string' ? [block.text] : []
  })
}

/** Returns the label that starts each generated prompt, answer and tool result in `rows`, such as `Prompt 2`. */
export function listMessageLabels(rows: Row[]): string[] {
  return rows.flatMap((row) => {
    if (!['user/message', 'assistant/message', 'tool/result'].includes(row?.type)) return []
    const message = row.type === 'user/message' ? row.data : row.data?.message
    return listBlockTexts(message?.content).flatMap((text) => /^(?:Prompt|Answer|Result) [\w.]+/.exec(text) ?? [])
  })
}

/** Returns the labels of the messages that a transcript of `events` shows. */
export const listShownLabels = (events: Row[]) =>
  listMessageLabels(events.filter(({ surfaceOp }) => surfaceOp === 'append'))
