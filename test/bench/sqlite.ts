/** The `sqlite` part: the SQLite stores, each with 2,000 short sessions and one of 5,000 turns. */
import { LogBuilder } from '../../server/demo/log-builder.ts'
import { TestHome } from '../support/home.ts'
import { startServer } from '../support/server.ts'
import { writeDatabase } from '../support/sqlite.ts'
import { measureDuration, measureMedianDuration } from './measure.ts'

function buildLog(id: string, version: number, turnCount: number) {
  const builder = new LogBuilder({ version, id, createdAt: Date.now(), cwd: '/project' })
  for (let turn = 0; turn < turnCount; turn++)
    builder.appendTurn({ prompt: `Question ${turn} of ${id}`, steps: [{ text: `An answer. `.repeat(40) }] })
  return builder
}

export async function benchmarkSqlite(kind: string, version: number) {
  const home = new TestHome()
  const logs = [
    buildLog('long', version, 5000),
    ...Array.from({ length: 2000 }, (_, index) => buildLog(`s${index}`, version, 3)),
  ]
  await writeDatabase(home.home, kind, logs)
  const startTime = performance.now()
  const server = await startServer(['--home', home.home.root])
  await server.get('/ready')
  const durations = {
    'First start to fully searchable': performance.now() - startTime,
    'A page of 100 rows': await measureMedianDuration(21, () => server.get('/sessions')),
    'Any 20 messages': await measureMedianDuration(21, (runIndex) =>
      server.get('/sessions/long/messages', { offset: runIndex * 400, limit: 20 }),
    ),
    Search: await measureMedianDuration(21, () => server.searchSessions('question')),
    ...(kind !== 'segments' && {
      'Delete 1,000': await measureDuration(() =>
        server.runAction(
          'delete',
          logs.slice(1, 1001).map(({ header }) => header.id),
        ),
      ),
    }),
  }
  await server.stop()
  home.remove()
  return durations
}
