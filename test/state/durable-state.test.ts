import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { DEFAULT_SETTINGS } from '../../server/model/policy.ts'
import { openDurableState } from '../../server/state/durable-state.ts'
import { createHome, openApplication } from '../support/application.ts'

const readReleasedFile = (name) =>
  JSON.parse(readFileSync(join(import.meta.dirname, '../fixtures/release-0.1.0/home/attic', name), 'utf8'))

const NOW = Date.now()
const LEDGER = {
  version: 3,
  archivedAt: [['a', 1]],
  restoredAt: [['b', 2]],
  removedAt: [['c', NOW]],
  deleteDueAt: [['d', 4]],
  futureSeenAt: [[2 * NOW, 5]],
  emptiedAt: [['sessions', 6]],
  unverifiedAt: [['e', 7]],
  relinkedTo: [['i', '/moved']],
  toForget: [['f', { erase: true, epoch: null }]],
  toRemember: [['g', { id: 'g', archived: true, slot: null, cacheRow: { title: 'Quince' } }]],
  toCompact: [['sessions.db', ['h']]],
}
const { version: _version, ...LEDGER_FIELDS } = LEDGER

function openWithFile(name, content) {
  const home = createHome()
  home.writeFile(`attic/${name}`, content)
  return { ...openDurableState(home.home), readSaved: () => home.readJson(`attic/${name}`) }
}

describe('the ledger', () => {
  test('round-trips unchanged, including unknown keys', async () => {
    const stored = { ...LEDGER, unknownKey: [['x', 1]], toForget: [['f', { erase: true, epoch: null, unknownKey: 1 }]] }
    const { ledger, readSaved, damagedFileNotices } = openWithFile('ledger.json', stored)
    await ledger.save()
    expect([readSaved(), damagedFileNotices]).toEqual([stored, []])
  })

  test.each(Object.keys(LEDGER_FIELDS))('without %s is renamed and reported as damaged', async (key) => {
    const { [key]: _missing, ...stored } = LEDGER
    const { ledger, damagedFileNotices } = openWithFile('ledger.json', stored)
    await ledger.save()
    expect(damagedFileNotices).toMatchObject([{ code: 'file-set-aside' }])
    expect(JSON.parse(readFileSync(damagedFileNotices[0].detail, 'utf8'))).toEqual(stored)
  })

  test('of version 1 gains only the keys that later versions added', async () => {
    const released = { ...readReleasedFile('ledger.json'), removedAt: [['c', NOW]] }
    const { ledger, readSaved } = openWithFile('ledger.json', released)
    await ledger.save()
    const addedFields = { deleteDueAt: [], futureSeenAt: [], emptiedAt: [], unverifiedAt: [], relinkedTo: [] }
    expect(readSaved()).toEqual({ ...released, ...addedFields, version: 3 })
  })

  test('of version 1 keeps the values that it has for those keys', async () => {
    const { ledger, readSaved } = openWithFile('ledger.json', { ...LEDGER, version: 1 })
    await ledger.save()
    expect(readSaved()).toEqual(LEDGER)
  })
})

describe('the settings', () => {
  const VERSION_3_FIELDS = { version: 3, releaseOverride: null, connectedRelease: null }

  test('of version 1 keep their values and their last run', async () => {
    const released = readReleasedFile('settings.json')
    const { settingsStore, readSaved } = openWithFile('settings.json', released)
    await settingsStore.save({})
    expect(readSaved()).toEqual({ ...released, ...VERSION_3_FIELDS, lastRun: { ...released.lastRun, announced: 0 } })
  })

  test('keep unknown keys when a run is recorded', async () => {
    const settings = { ...DEFAULT_SETTINGS, unknownKey: 1, trash: { enabled: true, days: 9, unknownKey: 2 } }
    const stored = { version: 2, settings, changedAt: 5, lastRun: null, unknownKey: 3 }
    const { settingsStore, readSaved } = openWithFile('settings.json', stored)
    await settingsStore.save({ changedAt: 6 })
    expect(readSaved()).toEqual({ ...stored, ...VERSION_3_FIELDS, changedAt: 6 })
  })
})

test('a trash manifest keeps unknown keys when one of its sessions is untrashed', async () => {
  const home = createHome()
  for (const id of ['a', 'b']) await home.addSession(id)
  const firstApi = await openApplication(home)
  await firstApi.runAction('trash', ['a', 'b'])
  await firstApi.close()
  const path = `attic/trash/${readdirSync(home.home.trash).find((name) => name.endsWith('.json'))}`
  const manifest = home.readJson(path)
  const sessions = manifest.sessions.map((item) => ({ ...item, unknownKey: 1 }))
  home.writeFile(path, { ...manifest, sessions, unknownKey: 2 })

  await (await openApplication(home)).runAction('untrash', ['a'])
  expect(home.readJson(path)).toEqual({ ...manifest, sessions: sessions.slice(1), unknownKey: 2 })
})
