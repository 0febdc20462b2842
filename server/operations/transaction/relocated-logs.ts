/** The new logs of a session that gets another `cwd`. */
import { lstatSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { zstdDecompressSync } from 'node:zlib'
import { type LogName, parseLogName } from '../../dsh/layout.ts'
import { parseHeader } from '../../dsh/log/header.ts'
import { listLogNames } from '../../dsh/log-file.ts'
import { copyWithHeader, createRelocatedHeader, type HeaderBlock, readHeaderBlock } from '../../dsh/log-header-file.ts'
import { parseJsonObject } from '../../model/json.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import type { Placement } from '../../state/moves.ts'
import type { NewLog } from './log-replacer.ts'

/** Newest first. A link has no `block`, since it may lead out of the home. */
async function readGenerations(directory: string) {
  const generations = listLogNames(directory).map(async (file) => {
    const name = parseLogName(file) as LogName
    const path = join(directory, file)
    const isFile = lstatSync(path).isFile()
    return { ...name, file, path, isFile, block: isFile ? await readHeaderBlock(path, name.compressed) : undefined }
  })
  return (await Promise.all(generations)).sort((a, b) => b.version - a.version)
}

export async function readStoredHeaders(directory: string): Promise<Placement['headers']> {
  const generations = await readGenerations(directory)
  return Object.fromEntries(
    generations.flatMap(({ file, block }) => (block ? [[file, block.bytes.toString('base64')]] : [])),
  )
}

/** Prefers `previousHeader`, the bytes that the log once had, unless more than `cwd` has changed since. */
async function selectHeader(block: HeaderBlock, cwd: string | undefined, compressed: boolean, previousHeader?: string) {
  const header = await createRelocatedHeader(block, cwd, compressed)
  if (previousHeader === undefined) return header
  const parse = (bytes: Buffer) => parseJsonObject((compressed ? zstdDecompressSync(bytes) : bytes).toString())
  const previousBytes = Buffer.from(previousHeader, 'base64')
  return isDeepStrictEqual(parse(previousBytes), parse(header)) ? previousBytes : header
}

/** A superseded generation with no readable header is left as it is. */
export async function prepareRelocatedLogs(
  id: string,
  directory: string,
  { cwd, headers }: Pick<Placement, 'cwd' | 'headers'>,
): Promise<NewLog[] | Reason> {
  const generations = await readGenerations(directory)
  if (generations.some(({ isFile }) => !isFile)) return createReason('unsafe-path')
  if (parseHeader(generations[0]?.block?.line ?? '')?.id !== id) return createReason('changed')
  return generations.flatMap(({ file, path, compressed, block }) => {
    if (!block) return []
    const writeLog = async (stagedPath: string) => {
      const { atimeMs, mtimeMs } = lstatSync(path)
      await copyWithHeader(path, stagedPath, block, await selectHeader(block, cwd, compressed, headers?.[file]))
      // A move is no activity.
      utimesSync(stagedPath, atimeMs / 1000, mtimeMs / 1000)
    }
    return { file, writeLog }
  })
}
