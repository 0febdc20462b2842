/** 0.1.5's migration silently drops every row after a bad one, if no `turn/end` follows it. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { createHome } from '../../support/application.ts'
import { importDshPackage, readEventsWithDsh, startDshStorage } from '../../support/dsh-libraries.ts'
import { getDshVerdict } from '../../support/dsh-oracle.ts'
import type { TestHome } from '../../support/home.ts'
import { findRow, writeDamagedSession } from '../../support/logs/damage-case.ts'
import { listShownLabels, type RawLog } from '../../support/logs/raw-log.ts'
import { diagnoseSession, expectAcceptedRepair } from '../../support/logs/repair-checks.ts'

const ID = 'damaged'
const TARGET = { release: '0.1.5' } as const
const MIGRATED_LABELS = ['Prompt 1', 'Answer 1.1']

/** Removes the `step/start` before the prompt of the open last turn, which leaves a gap in seq. */
const removeStepStart = (log: RawLog) => log.rows.splice(log.rows.indexOf(findRow(log, 'step/start', 1)), 1)

/** Closes the open turn and appends another through 0.1.5's store, as a resumed session does. */
async function continueWithDsh(testHome: TestHome) {
  const { interruptedTurnClosers } = await importDshPackage('0.1.5-storage', 'dsh-session')
  const context = await startDshStorage(testHome)
  const handle = await context.sessionPersistence.open(ID, 'write')
  const { events } = await handle.read()
  const closers = interruptedTurnClosers(events)
  const position = { turn: 3, step: 1 }
  const createMessage = (role: string, text: string, source: object) => ({
    id: text,
    role,
    content: [{ type: 'text', text }],
    source,
  })
  const answer = createMessage('assistant', 'Answer later', { kind: 'model', provider: 'p', model: 'm' })
  const turnEvents = [
    { type: 'turn/start', data: { turn: 3 } },
    { type: 'step/start', data: position },
    { type: 'user/message', data: createMessage('user', 'Prompt later', { kind: 'user' }), surfaceOp: 'append' },
    { type: 'assistant/message', data: { ...position, message: answer, stream: [] }, surfaceOp: 'append' },
    { type: 'step/end', data: position },
    { type: 'turn/end', data: { turn: 3, reason: { kind: 'completed' } } },
  ].map((event, index) => ({ ...event, seq: events.length + closers.length + index, time: Date.now() }))
  await handle.append([...closers, ...turnEvents])
  await handle.close()
  await context.fiber.dispose()
}

describe.each([0, 2])('a gap in the open last turn of format %i', (version) => {
  async function createSession() {
    const testHome = createHome()
    const { home, projectDirectory: cwd } = testHome
    const plan = { turns: [{}, { toolCount: 1 }], endsAfter: 'assistant/message' as const }
    const session = await writeDamagedSession(home, { id: ID, cwd, version }, { plan, damage: removeStepStart })
    const listFaultKinds = async (directory = session.directory) =>
      (await diagnoseSession(home, directory)).faults.flatMap(({ kind, releases }) =>
        releases.includes('0.1.5') ? kind : [],
      )
    return { testHome, home, listFaultKinds, ...session }
  }

  test('would lose messages in the migration, and a repair prevents that', async () => {
    const { home, directory, expectedLabels, listFaultKinds } = await createSession()
    const { events, refusal } = await getDshVerdict(directory, '0.1.5')
    expect([refusal, listShownLabels(events)]).toEqual([undefined, MIGRATED_LABELS])
    expect(await listFaultKinds()).toEqual(['dropped-tail'])
    expect((await diagnoseSession(home, directory)).refusedBy).not.toContain('0.1.5')
    expect((await expectAcceptedRepair(home, directory, TARGET)).labels).toEqual(expectedLabels)
  })

  test.each([
    ['', [], () => undefined],
    [' and continued', ['Prompt later', 'Answer later'], continueWithDsh],
  ])('has lost messages once migrated%s, and a repair recovers them', async (_name, laterLabels, continueSession) => {
    const { testHome, home, directory, expectedLabels, listFaultKinds } = await createSession()
    await readEventsWithDsh(testHome, ID)
    await continueSession(testHome)
    expect(listShownLabels(await readEventsWithDsh(testHome, ID))).toEqual([...MIGRATED_LABELS, ...laterLabels])
    expect(await listFaultKinds()).toEqual(['lost-messages'])

    const { labels, repairedDirectory } = await expectAcceptedRepair(home, directory, TARGET)
    expect(labels).toEqual([...expectedLabels, ...laterLabels])
    expect(await listFaultKinds(repairedDirectory)).toEqual([])
  })
})

test.each([
  ['is cut after its header', (bytes: Buffer) => bytes.subarray(0, bytes.indexOf(bytes.subarray(0, 4), 4))],
  ['has a corrupt frame', (bytes: Buffer) => bytes.fill(0, bytes.length - 4)],
  ['holds only zeros', (bytes: Buffer) => bytes.fill(0)],
])('if the migrated log %s, a repair recovers the messages and the title from its source', async (_name, damage) => {
  const testHome = createHome()
  const { home, projectDirectory: cwd } = testHome
  const { directory, expectedLabels } = await writeDamagedSession(home, { id: ID, cwd, version: 0 }, {})
  await readEventsWithDsh(testHome, ID)
  const path = join(directory, 'session.v3.jsonl.zstd')
  writeFileSync(path, damage(readFileSync(path)))
  expect((await diagnoseSession(home, directory)).faults).not.toEqual([])

  const { labels, events } = await expectAcceptedRepair(home, directory, TARGET)
  expect(labels).toEqual(expectedLabels)
  expect(events.findLast(({ type }) => type === 'session/title').data.title).toBe('Title 2')
})

test.each([0, 2])('in format %i, a malformed turn/end after a gap does not prevent the loss', async (version) => {
  const { home, projectDirectory: cwd } = createHome()
  function damage(log: RawLog) {
    removeStepStart(log)
    findRow(log, 'turn/end', -1).sourceEventSeqs = 'invalid'
  }
  const { directory } = await writeDamagedSession(home, { id: ID, cwd, version }, { plan: { turns: [{}, {}] }, damage })
  expect(listShownLabels((await getDshVerdict(directory, '0.1.5')).events)).toEqual(MIGRATED_LABELS)
  const { faults } = await diagnoseSession(home, directory)
  expect(faults.filter(({ releases }) => releases.includes('0.1.5'))).toMatchObject([{ kind: 'dropped-tail' }])
})

test('a complete migration beside its source has lost nothing', async () => {
  const testHome = createHome()
  const { home, projectDirectory: cwd } = testHome
  const { directory } = await writeDamagedSession(home, { id: ID, cwd, version: 0 }, {})
  await readEventsWithDsh(testHome, ID)
  expect(await diagnoseSession(home, directory)).toMatchObject({ refusedBy: [], faults: [] })
})
