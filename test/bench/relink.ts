/** The `relink` part: relinks every project of a home, side by side with copying and flushing the same files. */
import { globSync, rmSync } from 'node:fs'
import { copyFile, mkdir, open } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Server } from '../support/server.ts'
import { assertAllDone, computeMedian, type HomeCopy, measureDuration } from './measure.ts'

const ROUND_COUNT = 3

async function flushFile(path: string): Promise<void> {
  await using file = await open(path, 'r+')
  await file.sync()
}

const listLogs = ({ testHome }: HomeCopy) => globSync('*/*/session*', { cwd: testHome.home.sessions })

async function measureCopy(copy: HomeCopy): Promise<number> {
  const outputDirectory = copy.testHome.createDirectory('copy')
  const relativePaths = listLogs(copy)
  const duration = await measureDuration(async () => {
    for (const relativePath of relativePaths) {
      const outputPath = join(outputDirectory, relativePath)
      await mkdir(dirname(outputPath), { recursive: true })
      await copyFile(join(copy.testHome.home.sessions, relativePath), outputPath)
      await flushFile(outputPath)
    }
  })
  rmSync(outputDirectory, { recursive: true })
  return duration
}

async function measureRelink({ testHome }: HomeCopy, server: Server, roundIndex: number): Promise<number> {
  const { projects } = await server.get('/overview')
  const requests = projects.map(({ id, path }) => ({
    id,
    directory: testHome.createDirectory(join(`relinked-${roundIndex}`, basename(path))),
  }))
  return measureDuration(async () => {
    for (const request of requests)
      assertAllDone('relink', await server.applyPlan(await server.post('/projects/relink', request)))
  })
}

export async function benchmarkRelink(copy: HomeCopy) {
  const server = await copy.startServer()
  await server.get('/ready', { diagnosis: true })
  // Otherwise the first flush would also write the copy of the home.
  for (const relativePath of listLogs(copy)) await flushFile(join(copy.testHome.home.sessions, relativePath))
  const rounds = []
  for (let roundIndex = 0; roundIndex < ROUND_COUNT; roundIndex++)
    rounds.push({
      copyMs: await measureCopy(copy),
      relinkMs: await measureRelink(copy, server, roundIndex),
      readyMs: await measureDuration(() => server.get('/ready', { diagnosis: true })),
    })
  await server.stop()
  const getMedian = (key: string) => computeMedian(rounds.map((round) => round[key]))
  return {
    'Copy and flush every log': getMedian('copyMs'),
    'Relink every project': getMedian('relinkMs'),
    'Ratio (×)': getMedian('relinkMs') / getMedian('copyMs'),
    'Then, to fully searchable and diagnosed': getMedian('readyMs'),
  }
}
