/** Verifies against the real DSH 0.1.0 that it refuses each kind of damage, and continues the repaired session. */
import { expect } from '@playwright/test'
import type { TestHome } from '../test/support/home.ts'
import { type DamageCase, writeDamagedSession } from '../test/support/logs/damage-case.ts'
import { DAMAGE_CASES } from '../test/support/logs/damage-catalog.ts'
import { listShownLabels } from '../test/support/logs/raw-log.ts'
import { test } from './support/attic-fixtures.ts'
import { type Dsh, waitUntil } from './support/dsh.ts'

const REFUSED_CASES = DAMAGE_CASES.filter(({ refusals }) => refusals[0]?.includes('0.1.0'))
const PARENT_ID = 'parent'
/** The default model accepts no images, so it would refuse a session for an intact one too. */
const SETTINGS = { 'llm-deepseek': { models: [{ id: 'deepseek-v4-flash', inputModalities: ['text', 'image'] }] } }

async function addDamagedSessions(home: TestHome, damageCases: Partial<DamageCase>[]) {
  const sessions = []
  for (const damageCase of damageCases) {
    const id = damageCase.name.replace(/\W+/g, '-')
    const identity = { id, cwd: home.projectDirectory, version: 0 }
    const isSubagent = damageCase.plan?.isSubagent
    sessions.push({ id, isSubagent, ...(await writeDamagedSession(home.home, identity, damageCase)) })
    if (!isSubagent) await home.registerSession(id)
  }
  return sessions
}

async function readHistory(dsh: Dsh, sessionId: string) {
  const { events, projections } = await dsh.callRpc('session.history', { sessionId })
  return { events: events.map(({ event }) => event), title: projections.values.title }
}

/** Returns `completed`, or why DSH did not open the session or finish a new turn in it. */
async function tryNewTurn(dsh: Dsh, sessionId: string): Promise<string> {
  try {
    const lastSeq = (await readHistory(dsh, sessionId)).events.at(-1).seq
    await dsh.sendPrompt(sessionId, 'Continue')
    const { data } = await waitUntil(`a turn of ${sessionId} ends`, async () =>
      (await readHistory(dsh, sessionId)).events.find(({ type, seq }) => type === 'turn/end' && seq > lastSeq),
    )
    return data.reason.error?.message ?? data.reason.kind
  } catch (error) {
    // Only an error that DSH returned is a refusal. A timeout is not.
    if (!error.message.startsWith('session.')) throw error
    return error.message
  }
}

async function getChildKind(dsh: Dsh, id: string): Promise<string> {
  const { entries } = await dsh.callRpc('subagent.list', { parentSessionId: PARENT_ID })
  return entries.find((entry) => entry.id === id).kind
}

test('DSH refuses each kind of damage, and continues each session after its repair', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  test.slow()
  home.writeFile('settings.yaml', SETTINGS)
  await home.addSession(PARENT_ID)
  const sessions = await addDamagedSessions(
    home,
    REFUSED_CASES.filter(({ preventsStart }) => !preventsStart),
  )
  const [intact] = await addDamagedSessions(home, [{ name: 'intact', plan: { turns: [{ hasImage: true }] } }])
  const firstDsh = await startDsh()
  expect(await tryNewTurn(firstDsh, intact.id)).toBe('completed')
  for (const { id, isSubagent } of sessions) {
    if (isSubagent) expect(await getChildKind(firstDsh, id)).toBe('diagnostic')
    else expect(await tryNewTurn(firstDsh, id), id).not.toBe('completed')
  }
  await firstDsh.stop()

  sessions.push(
    ...(await addDamagedSessions(
      home,
      REFUSED_CASES.filter(({ preventsStart }) => preventsStart),
    )),
  )
  await expect(startDsh()).rejects.toThrow('DSH did not start')

  const server = await startAtticServer()
  const ids = sessions.map(({ id }) => id)
  const listRefusedIds = async () => {
    await server.get('/ready', { diagnosis: true })
    const rows = await server.listSessions()
    return rows.flatMap(({ id, refusedBy }) => (refusedBy.includes('0.1.0') ? id : [])).sort()
  }
  expect(await listRefusedIds()).toEqual(ids.toSorted())
  expect(await server.runAction('repair', ids)).toEqual(Object.fromEntries(ids.map((id) => [id, 'done'])))
  expect(await listRefusedIds()).toEqual([])

  const dsh = await startDsh()
  const [workspace] = (await dsh.callRpc('workspace.list')).items
  for (const { id, isSubagent, expectedLabels } of sessions) {
    if (isSubagent) {
      expect(await getChildKind(dsh, id)).toBe('child')
      continue
    }
    const { events, title } = await readHistory(dsh, id)
    expect.soft([listShownLabels(events), title], id).toEqual([expectedLabels, 'Title 2'])
    expect.soft(workspace.sessionIds).toContain(id)
    expect.soft(await tryNewTurn(dsh, id), id).toBe('completed')
  }
})
