/** Fixtures for the tests of the SQLite stores. */
import { onTestFinished } from 'vitest'
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { openSqliteStore } from '../../server/dsh/stores/sqlite/index.ts'
import type { SessionHeader } from '../../server/dsh/stores/store.ts'
import { createHome } from './application.ts'
import { type DatabaseKind, writeDatabase } from './sqlite.ts'

export const createLog = (id: string, header: Partial<SessionHeader> = {}) =>
  new LogBuilder({ version: 4, id, createdAt: 1_700_000_000_000, cwd: '/work', ...header })

/** Appends a turn of six events: the prompt is the third, and the answer the fourth. */
export const appendTextTurn = (log: LogBuilder, prompt: string, text = 'Done') =>
  log.appendTurn({ prompt, steps: [{ text }] })

export async function createDatabaseFixture(kind: DatabaseKind, ...logs: LogBuilder[]) {
  const { home } = createHome()
  const database = await writeDatabase(home, kind, logs)
  const store = openSqliteStore(database.file)
  onTestFinished(() => store.close())
  const findLocation = (id: string) => store.listLocations().find((location) => location.endsWith(`#${id}`))
  const statSession = (id: string) => store.statSession(findLocation(id))
  const readBatches = (id: string) =>
    store.readEvents(findLocation(id), statSession(id), { types: new Set(['user/message']) })
  const readPrompts = async (id: string) => {
    const result = { prompts: [], damage: [] }
    for await (const { events, damage } of readBatches(id)) {
      result.prompts.push(...events.map(({ data }) => data.content[0].text))
      if (damage) result.damage.push(damage.code)
    }
    return result
  }
  const readHeader = (id: string) => store.readHeader(findLocation(id), statSession(id))
  const buildDeleteTargets = (...ids: string[]) => ids.map((id) => ({ id, fingerprint: statSession(id).fingerprint }))
  return {
    home,
    database,
    file: database.file,
    store,
    findLocation,
    statSession,
    readHeader,
    readBatches,
    readPrompts,
    buildDeleteTargets,
  }
}
