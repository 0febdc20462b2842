import { appendFileSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { LogCheck } from '../../../server/dsh/diagnosis/log-check.ts'
import { SessionDiagnoser } from '../../../server/dsh/diagnosis/session-diagnoser.ts'
import { renderMessage } from '../../../server/model/messages/render.ts'
import { createHome } from '../../support/application.ts'
import { listDshErrors } from '../../support/dsh-oracle.ts'
import { appendEvents } from '../../support/home.ts'
import { findRow, insertEvent, writeDamagedSession } from '../../support/logs/damage-case.ts'
import { generateLog } from '../../support/logs/log-generator.ts'
import { compressFrame, encodeBatches, serializeRows, splitIntoBatches } from '../../support/logs/raw-log.ts'
import { createEnvironment, diagnoseSession } from '../../support/logs/repair-checks.ts'

async function diagnoseDamage(version: number, damageCase: Parameters<typeof writeDamagedSession>[2], overrides = {}) {
  const { home, projectDirectory: cwd } = createHome()
  const { directory } = await writeDamagedSession(home, { id: 'damaged', cwd, version }, damageCase)
  const diagnosis = await new SessionDiagnoser().diagnoseSession(directory, {
    ...createEnvironment(home),
    ...overrides,
  })
  return { ...diagnosis, directory, causes: diagnosis.faults.map(({ cause }) => renderMessage(cause)) }
}

test.each([0, 2, 3, 4])('in format %i, each append is read once, also in the middle of an answer', async (version) => {
  const { home, projectDirectory: cwd } = createHome()
  const log = generateLog({ version, turns: [{ toolCount: 2 }, { followedBy: 'compaction' }, {}] }, { id: 'a', cwd })
  const [headerFrame, ...frames] = encodeBatches(splitIntoBatches(log))
  const { directory } = await writeDamagedSession(home, { id: 'a', cwd, version }, { encode: () => headerFrame })
  const path = join(directory, version ? `session.v${version}.jsonl.zstd` : 'session.jsonl.zstd')
  const diagnoser = new SessionDiagnoser()
  const diagnose = () => diagnoser.diagnoseSession(directory, createEnvironment(home))
  using addLine = vi.spyOn(LogCheck.prototype, 'addLine')

  for (const frame of [Buffer.alloc(0), ...frames]) {
    appendFileSync(path, frame)
    expect(await diagnose()).toMatchObject({ refusedBy: [], faults: [] })
  }
  const { seq, time } = log.rows.at(-1)
  appendFileSync(path, compressFrame(serializeRows([{ type: 'acme/note', seq: seq + 1, time, data: {} }])))
  expect((await diagnose()).refusedBy).toContain('0.2.0')
  expect(addLine).toHaveBeenCalledTimes(log.rows.length + 1)
})

test('a log that was rewritten in place is read again from its start', async () => {
  const testHome = createHome()
  const session = await testHome.addSession('a', { compressed: false })
  const diagnoser = new SessionDiagnoser()
  const diagnose = () => diagnoser.diagnoseSession(session.directory, createEnvironment(testHome.home))
  expect((await diagnose()).refusedBy).toEqual([])
  writeFileSync(session.path, readFileSync(session.path, 'utf8').replace('step/start', 'acme/start'))
  expect((await diagnose()).refusedBy).toEqual(['0.1.0', '0.1.5', '0.2.0'])
})

test('a torn tail that DSH then completes is no fault', async () => {
  const testHome = createHome()
  const { directory, path, log } = await testHome.addSession('a')
  const diagnoser = new SessionDiagnoser()
  const lineCount = log.lines.length
  const frame = await encodeLines(log.appendTurn({ prompt: 'Next' }).lines.slice(lineCount), true, 100)
  for (const part of [frame.subarray(0, -2), frame.subarray(-2)]) {
    appendFileSync(path, part)
    expect((await diagnoser.diagnoseSession(directory, createEnvironment(testHome.home))).faults).toEqual([])
  }
})

test('a damaged block size makes DSH drop the intact frames after it, without an error', async () => {
  const { refusedBy, faults, directory } = await diagnoseDamage(0, {
    encode(log) {
      const frames = encodeBatches(splitIntoBatches(log))
      const blockOffset = frames[3][4] >> 6 ? 7 : 6
      frames[3].writeUIntLE(((2 ** 20) << 3) | 5, blockOffset, 3)
      return Buffer.concat(frames)
    },
  })
  expect([refusedBy, await listDshErrors(directory)]).toEqual([[], {}])
  expect(faults).toMatchObject([{ kind: 'dropped-tail', releases: ['0.1.0', '0.1.5', '0.2.0'] }])
})

test('a cause names the event by its seq in the file, and the plugin', async () => {
  let seq
  const { causes } = await diagnoseDamage(0, {
    damage(log) {
      const prompt = findRow(log, 'user/message', -1)
      prompt.data.source = { kind: 'plugin', plugin: 'acme-memory', form: 'recall', summary: 'Recalled' }
      seq = prompt.seq
    },
  })
  expect(causes).toEqual([
    `DSH rejects the field “source.summary” of event ${seq} (user/message). It comes from the plugin “acme-memory”`,
  ])
})

test('a cause never quotes the conversation, although the error of DSH does', async () => {
  const { refusedBy, faults } = await diagnoseDamage(0, {
    damage: ({ rows }) => delete rows.find(({ data }) => data.chunk?.block?.text?.startsWith('Answer')).data.chunk.type,
  })
  expect(refusedBy).toEqual(['0.1.5', '0.2.0'])
  expect(JSON.stringify(faults)).not.toContain('Answer')
})

test('what 0.1.2 writes in format 0 is refused by 0.1.0 only', async () => {
  const damageCase = {
    plan: { isSubagent: true },
    damage(log) {
      findRow(log, 'subagent/descriptor').data.version = 3
      insertEvent(log, log.rows[0], { type: 'model/selection', data: { provider: 'p', model: 'm' } })
      const answer = findRow(log, 'assistant/message')
      answer.sourceEventSeqs = [[answer.sourceEventSeqs[0], answer.sourceEventSeqs.at(-1)]]
    },
  }
  expect((await diagnoseDamage(0, damageCase)).refusedBy).toEqual(['0.1.0'])
  expect((await diagnoseDamage(0, damageCase, { isLateFormat0: true })).refusedBy).toEqual([])
})

test('a turn number that 0.1.5 opens in format 3 is a fault for the migration to format 4', async () => {
  const { refusedBy, faults } = await diagnoseDamage(3, { damage: (log) => findRow(log, 'turn/start', 1).data.turn++ })
  expect([refusedBy, faults.map(({ kind }) => kind)]).toEqual([['0.2.0'], ['turn']])
})

test('a fault in messages that a compaction has replaced does not reach the provider', async () => {
  const testHome = createHome()
  const session = await testHome.addSession('a', { prompt: 'Half \ud83d' })
  expect((await diagnoseSession(testHome.home, session.directory)).refusedBy).toHaveLength(3)
  await appendEvents(session, (log) => log.appendCompaction('Summary'))
  expect((await diagnoseSession(testHome.home, session.directory)).refusedBy).toEqual([])
})

test('a log in a newer format is not checked', async () => {
  const testHome = createHome()
  testHome.writeFile('sessions/--p--/a/session.v9.jsonl', '{}\n')
  const diagnosis = await diagnoseSession(testHome.home, join(testHome.home.sessions, '--p--/a'))
  expect([diagnosis.refusedBy, renderMessage(diagnosis.unchecked)]).toEqual([
    [],
    expect.stringContaining('format 9 is newer'),
  ])
})

test('an older generation that is a link is not read', async () => {
  const testHome = createHome()
  const { directory } = await testHome.addSession('a', { version: 3 })
  symlinkSync(testHome.writeFile('outside.jsonl.zstd', 'text'), join(directory, 'session.jsonl.zstd'))
  expect((await diagnoseSession(testHome.home, directory)).faults).toEqual([])
})
