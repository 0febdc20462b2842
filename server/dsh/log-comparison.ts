/** Finds how two logs of one session relate. Their headers are not compared, since a move changes the `cwd`. */
import { hash } from 'node:crypto'
import type { LogRelation } from '../model/import-plan.ts'
import { parseJsonObject } from '../model/json.ts'
import { readLogBatches, readPlainLog } from './log/events.ts'
import { MAX_TRANSFER_LINE_BYTES, NEWLINE, normalizeLines, splitLines } from './log/lines.ts'
import { parseTranscriptEntry } from './log/transcript.ts'

export interface LogFile {
  path: string
  compressed: boolean
}

/** DSH appends these on merely opening a session: a marker, and the defaults of the settings that the log lacks. */
const OPENING_MARKER_TYPE = 'session/end-seed'
const DEFAULT_SETTING_TYPES: unknown[] = ['permission/preset', 'sandbox/mode', 'approval/policy']
const MESSAGE_TYPES = new Set(['user/message', 'assistant/message', 'tool/call'])

const getRelation = (hasHomeMore: boolean, hasArchiveMore: boolean): LogRelation =>
  hasHomeMore ? (hasArchiveMore ? 'diverged' : 'home-continues') : hasArchiveMore ? 'archive-continues' : 'identical'

/** The lines after a log's header, in chunks of whole lines. */
class EventReader implements AsyncDisposable {
  readonly #chunks: AsyncGenerator<Buffer>
  #unreadLines: Buffer = Buffer.alloc(0)
  #isHeaderSkipped = false

  constructor({ path, compressed }: LogFile) {
    this.#chunks = readPlainLog(path, compressed)
  }

  /** Empty at the end of the log. */
  async peekLines(): Promise<Buffer> {
    while (!this.#unreadLines.length) {
      const { done, value } = await this.#chunks.next()
      if (done) break
      this.#unreadLines = normalizeLines(value)
      if (this.#isHeaderSkipped || !this.#unreadLines.length) continue
      this.skipBytes(this.#unreadLines.indexOf(NEWLINE) + 1)
      this.#isHeaderSkipped = true
    }
    return this.#unreadLines
  }

  skipBytes(byteCount: number): void {
    this.#unreadLines = this.#unreadLines.subarray(byteCount)
  }

  /** Whether the unread lines hold anything but what DSH appends on opening the session. */
  async hasContent(): Promise<boolean> {
    let isOpened = false
    for (let lines = await this.peekLines(); lines.length; lines = await this.peekLines()) {
      for (const line of splitLines(lines)) {
        const type = parseJsonObject(line.toString())?.type
        if (type === OPENING_MARKER_TYPE) isOpened = true
        else if (!isOpened || !DEFAULT_SETTING_TYPES.includes(type)) return true
      }
      this.skipBytes(lines.length)
    }
    return false
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#chunks.return(undefined)
  }
}

/** The length of the whole lines with which both `lines` and `otherLines` begin. */
function countCommonBytes(lines: Buffer, otherLines: Buffer): number {
  const length = Math.min(lines.length, otherLines.length)
  if (!lines.compare(otherLines, 0, length, 0, length)) return length
  const index = lines.findIndex((byte, position) => byte !== otherLines[position])
  return lines.subarray(0, index).lastIndexOf(NEWLINE) + 1
}

/** Compares the lines of two logs in one format. Line endings and blank lines do not count. */
export async function compareLines(homeLog: LogFile, archiveLog: LogFile): Promise<LogRelation> {
  await using home = new EventReader(homeLog)
  await using archive = new EventReader(archiveLog)
  for (;;) {
    const byteCount = countCommonBytes(await home.peekLines(), await archive.peekLines())
    if (!byteCount) return getRelation(await home.hasContent(), await archive.hasContent())
    home.skipBytes(byteCount)
    archive.skipBytes(byteCount)
  }
}

async function readMessageDigests({ path, compressed }: LogFile): Promise<string[]> {
  const digests: string[] = []
  const options = { types: MESSAGE_TYPES, maxLineBytes: MAX_TRANSFER_LINE_BYTES }
  for await (const { events } of readLogBatches(path, compressed, options))
    for (const event of events) {
      const message = parseTranscriptEntry(event, 0)
      if (message) digests.push(hash('sha1', `${event.type} ${event.time} ${message.text}`, 'base64'))
    }
  return digests
}

/** Compares only the conversations, for logs of which one was migrated or repaired. */
export async function compareMessages(homeLog: LogFile, archiveLog: LogFile): Promise<LogRelation> {
  const [home, archive] = [await readMessageDigests(homeLog), await readMessageDigests(archiveLog)]
  const hasMore = (digests: string[], others: string[]) => digests.some((digest, index) => digest !== others[index])
  return getRelation(hasMore(home, archive), hasMore(archive, home))
}
