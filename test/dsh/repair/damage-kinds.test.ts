/** For each kind of damage: DSH's real code refuses the log, the diagnosis agrees, and DSH opens the repaired log. */
import { describe, expect, test } from 'vitest'
import { createHome } from '../../support/application.ts'
import { getDshVerdict, listDshErrors } from '../../support/dsh-oracle.ts'
import { type DamageCase, writeDamagedSession } from '../../support/logs/damage-case.ts'
import { DAMAGE_CASES } from '../../support/logs/damage-catalog.ts'
import { encodeRawLog, listShownLabels } from '../../support/logs/raw-log.ts'
import {
  createEnvironment,
  diagnoseSession,
  expectAcceptedRepair,
  repairCopy,
} from '../../support/logs/repair-checks.ts'

async function createSession(version: number, damageCase: Partial<DamageCase>) {
  const { home, projectDirectory: cwd } = createHome()
  return { home, ...(await writeDamagedSession(home, { id: 'damaged', cwd, version }, damageCase)) }
}

for (const damageCase of DAMAGE_CASES) {
  const { name, kind, refusals } = damageCase
  test.each(Object.keys(refusals).map(Number))(`${name}, in format %i`, async (version) => {
    const { home, directory, expectedLabels } = await createSession(version, damageCase)
    const releases = refusals[version]
    expect(Object.keys(await listDshErrors(directory, createEnvironment(home)))).toEqual(releases)

    const { refusedBy, faults } = await diagnoseSession(home, directory)
    // The oracle cannot migrate a log to format 4.
    expect(refusedBy.filter((release) => release !== '0.2.0' || version === 4)).toEqual(releases)
    for (const release of releases) {
      const reportedKinds = faults.filter((fault) => fault.releases.includes(release)).map((fault) => fault.kind)
      expect.soft(reportedKinds, `faults in ${release}`).toContain(kind)

      const { labels, events, summary } = await expectAcceptedRepair(home, directory, { release })
      expect(labels).toEqual(expectedLabels)
      expect(events.findLast(({ type }) => type === 'session/title').data.title).toBe('Title 2')
      expect(summary.isRebuilt, `rebuilt for ${release}`).toBe(false)
    }
  })
}

describe.each([
  [0, '0.1.0'],
  [0, '0.1.5'],
  [3, '0.1.5'],
  [4, '0.2.0'],
] as const)('in format %i and release %s', (version, release) => {
  test('an undamaged log has no fault and is not rewritten', async () => {
    const { home, directory } = await createSession(version, {})
    expect(await diagnoseSession(home, directory)).toMatchObject({ refusedBy: [], faults: [] })
    expect((await repairCopy(home, directory, { release })).isChanged).toBe(false)
  })

  test('a torn last frame is not refused, and its repair keeps what DSH read before', async () => {
    const { home, directory } = await createSession(version, { encode: (log) => encodeRawLog(log).subarray(0, -5) })
    const { events, ...errors } = await getDshVerdict(directory, release)
    expect([errors, (await diagnoseSession(home, directory)).refusedBy]).toEqual([{}, []])
    const { labels, isChanged } = await expectAcceptedRepair(home, directory, { release })
    expect([labels, isChanged]).toEqual([listShownLabels(events), true])
  })
})

test('a repair for 0.1.5 that preserves 0.1.0 leaves the descriptor, and repairs the rest', async () => {
  const { home, directory } = await createSession(0, {
    plan: { isSubagent: true },
    damage: ({ rows }) => (rows[0].data.origin = 'default'),
  })
  const target = { release: '0.1.5', preservedRelease: '0.1.0' } as const
  const { repairedDirectory, summary } = await repairCopy(home, directory, target)
  expect(await listDshErrors(repairedDirectory)).toEqual({ '0.1.5': expect.stringContaining('descriptor version 2') })
  expect(summary.result.faults.map(({ kind }) => kind)).toEqual(['descriptor'])
})
