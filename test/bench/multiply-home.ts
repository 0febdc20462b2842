/** Builds a large home from copies of a generated one, which is far quicker than generating its text. */
import { globSync, mkdirSync, statfsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { writeRegistry } from '../../server/demo/home-builder.ts'
import { getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { encodeFrame } from '../../server/dsh/log/encode.ts'
import { copyWithHeader, readHeaderBlock } from '../../server/dsh/log-header-file.ts'
import { readRegistry } from '../../server/dsh/metadata/registry.ts'
import { computeDirectorySize } from '../../server/dsh/stores/jsonl-store.ts'
import type { HomeCopy } from './measure.ts'

/** The space of a round trip, in sizes of the home: itself, the ZIP, its upload, the staged logs, and a margin. */
const REQUIRED_SPACE_FACTOR = 6

function assertFreeSpace(directory: string, requiredBytes: number): void {
  const { bavail, bsize } = statfsSync(directory)
  const formatGigabytes = (bytes: number) => `${(bytes / 1e9).toFixed(1)} GB`
  if (bavail * bsize < requiredBytes)
    throw new Error(
      `${formatGigabytes(requiredBytes)} must be free in ${directory}, which has ${formatGigabytes(bavail * bsize)}. Set TMPDIR to use another disk.`,
    )
}

/** Adds `factor - 1` copies of each session to `copy`, with new ids, in new projects. */
export async function multiplyHome({ testHome }: HomeCopy, factor: number): Promise<void> {
  const { home } = testHome
  assertFreeSpace(home.root, computeDirectorySize(home.sessions) * factor * REQUIRED_SPACE_FACTOR)
  const logPaths = globSync(join(home.sessions, '*', '*', '*.zstd'))
  const registry = readRegistry(home)
  const workspaces = [...registry.workspaces.values()]
  const projects = Object.fromEntries(workspaces.map(({ path, sessionIds }) => [path, sessionIds]))
  const archived = [...registry.archived]
  for (let copyIndex = 1; copyIndex < factor; copyIndex++) {
    const mapId = (id?: string) => id && `${id}-${copyIndex}`
    const mapDirectory = (path: string) => testHome.createDirectory(join(`projects-${copyIndex}`, basename(path)))
    for (const { path, sessionIds } of workspaces) projects[mapDirectory(path)] = sessionIds.map(mapId)
    archived.push(...registry.archived.values().map(mapId))
    for (const logPath of logPaths) {
      const block = await readHeaderBlock(logPath, true)
      const header = JSON.parse(block.line)
      Object.assign(header, {
        id: mapId(header.id),
        parentSession: mapId(header.parentSession),
        cwd: mapDirectory(header.cwd),
      })
      const outputPath = join(home.sessions, getRelativeSessionPath(header), basename(logPath))
      mkdirSync(dirname(outputPath), { recursive: true })
      await copyWithHeader(logPath, outputPath, block, await encodeFrame(Buffer.from(`${JSON.stringify(header)}\n`)))
    }
  }
  await writeRegistry(home, { projects, archived })
}
