/** Writes DSH's projection cache for generated sessions. DSH's session list reads titles from this cache. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Home } from '../../server/dsh/home.ts'
import { getCachePaths } from '../../server/dsh/metadata/storage-files.ts'
import type { SessionHeader } from '../../server/dsh/stores/store.ts'
import type { LogSummary } from './homes-log.ts'

function buildCacheRecord({ createdAt, cwd, version }: SessionHeader, summary: LogSummary) {
  const { title, lastPromptAt, seq, turns, steps, inputTokens, outputTokens } = summary
  const timing = {
    llmMs: outputTokens * 20,
    toolMs: steps * 3,
    ttftMs: steps * 3,
    ttftSteps: steps,
    decodeMs: outputTokens * 20,
  }
  const values = {
    title,
    sessionListMetadata: { blank: false, lastPromptAt },
    sessionStats: {
      turns,
      steps,
      ...timing,
      decodeTokens: outputTokens,
      lastTurn: turns,
      openStep: null,
      pendingCalls: {},
    },
    tokenUsage: {
      totals: { uncachedInputTokens: inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 },
      last: null,
    },
    permissions: { preset: 'workspace-write', sandbox: 'workspace-write', approval: 'ask' },
  }
  return {
    identity: {
      createdAt,
      cwd,
      ...(version > 0 && { isSeeded: false, inheritedEventCount: 0, formatVersion: version }),
    },
    rows: Object.fromEntries(Object.entries(values).map(([key, val]) => [key, { ver: 1, seq, val }])),
  }
}

const writeJson = (path: string, value: unknown) => writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`)

/** Writes a single file for log format 0, and one file per session for later formats, as DSH does. */
export function writeProjectionCache(home: Home, headers: SessionHeader[], summaries: Record<string, LogSummary>) {
  const { file, directory } = getCachePaths(home)
  const sessions = Object.fromEntries(
    headers.map((header) => [header.id, buildCacheRecord(header, summaries[header.id])]),
  )
  if (headers[0].version === 0) {
    writeJson(file, { unit: { name: 'session_projcache', version: 3 }, global: null, tables: { sessions } })
    return
  }
  mkdirSync(directory, { recursive: true })
  for (const { id } of headers) writeJson(join(directory, `${id}.json`), { version: 7, record: sessions[id] })
}
