/** Feeds a log file to a `LogCheck`, and after an append only its new bytes. */
import { statSync } from 'node:fs'
import { FileWindow } from '../../filesystem/file-window.ts'
import { CodedError } from '../../model/error.ts'
import { getIssueCause } from '../../model/issue.ts'
import { isCursorValid, readLineChunks, readPrefixFingerprint } from '../log/events.ts'
import { isTornForDsh } from '../log/frames.ts'
import { readHeader } from '../log/header.ts'
import { type LineChunk, splitLines } from '../log/lines.ts'
import { createFinding } from '../repair/findings.ts'
import type { LogCursor } from '../stores/store.ts'
import type { Generation } from './generations.ts'
import { LogCheck } from './log-check.ts'

export interface LogFileCheck {
  check: LogCheck
  /** The log has grown since an earlier check, so DSH is probably still writing it. */
  isGrowing: boolean
  inode: number
  /** Changes with every write. */
  fingerprint: string
  /** Absent if the log does not end in a whole frame or line. */
  cursor?: LogCursor
}

/** Throws the cause if a limit of the reader, and not damage, made it skip data. */
export function assertWithinLimits({ damageBefore, damageAfter, isLimitExceeded }: LineChunk): void {
  const issue = damageBefore ?? (isLimitExceeded ? damageAfter : undefined)
  if (issue) throw new CodedError(getIssueCause(issue))
}

/** Undefined for damage that is only an unfinished line. */
export const getDamageOffset = ({ damageAfter }: LineChunk) => damageAfter?.params?.cause?.params?.offset

export async function hasCrowdedHeader({ path, compressed }: Generation): Promise<boolean> {
  return (await readHeader(path, compressed)).issues.some(({ code }) => code === 'crowded-header')
}

function recordDamage(check: LogCheck, chunk: LineChunk, file: FileWindow, compressed: boolean): void {
  const offset = getDamageOffset(chunk)
  const isTorn = offset === undefined ? !compressed : isTornForDsh(file, offset)
  if (isTorn) check.markTorn()
  else if (!check.isTorn)
    check.framingFinding ??= createFinding(offset === undefined ? 'torn-tail' : 'corrupt-frame', undefined, { offset })
}

export async function checkLogFile(generation: Generation, previous?: LogFileCheck): Promise<LogFileCheck> {
  const { path, compressed, version } = generation
  const { ino: inode, size, mtimeMs, ctimeMs } = statSync(path)
  const fingerprint = `${inode}:${size}:${mtimeMs}:${ctimeMs}`
  if (previous?.fingerprint === fingerprint) return previous
  const start = previous?.inode === inode ? previous.cursor : undefined
  const isGrowing = start !== undefined && size > start.position && isCursorValid(path, start)
  let check = isGrowing && previous?.check.isResumable && !previous.check.framingFinding ? previous.check : undefined
  const isCrowded = !check && (await hasCrowdedHeader(generation))
  let cursor = check && start
  const file = new FileWindow(path)
  try {
    for await (const chunk of readLineChunks(file, compressed, cursor?.position ?? 0)) {
      assertWithinLimits(chunk)
      for (const line of splitLines(chunk.bytes)) {
        if (check) check.addLine(line)
        else check = new LogCheck(line, version)
      }
      if (chunk.damageAfter) {
        check ??= new LogCheck(undefined, version)
        recordDamage(check, chunk, file, compressed)
      }
      if (check && !check.isTorn && compressed && chunk.end !== null) check.framedLineCount = check.lineCount
      cursor = chunk.end === null ? undefined : { position: chunk.end }
    }
    check ??= new LogCheck(undefined, version)
    if (isCrowded) check.framingFinding ??= createFinding('crowded-header')
    cursor &&= { ...cursor, prefixFingerprint: readPrefixFingerprint(file, cursor.position) }
    return { check, isGrowing, inode, fingerprint, cursor }
  } finally {
    file.close()
  }
}
