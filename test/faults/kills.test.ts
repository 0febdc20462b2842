import { expect, test, vi } from 'vitest'
import { ALL_CHANGES, ALLOWED_LOCATIONS, OTHER_VOLUME } from './support/fixture.ts'
import { createFaultFixture, restartAndVerify } from './support/restart.ts'

vi.setConfig({ testTimeout: 300_000 })

async function collectFinalLocations(fixture, options = {}) {
  const locations = []
  for await (const home of fixture.replayCrashImages(options))
    locations.push(await restartAndVerify(fixture, home, `step ${locations.length + 1}`))
  return [...new Set(locations)]
}

test.each(ALL_CHANGES)('%s, killed at any step, is rolled back or completed at the next startup', async (change) => {
  expect(await collectFinalLocations(await createFaultFixture(change))).toEqual(ALLOWED_LOCATIONS[change])
})

test.skipIf(!OTHER_VOLUME).each(['trash', 'put back'])(
  'a cross-volume %s, killed at any step, is rolled back or completed at the next startup',
  async (change) => {
    expect(await collectFinalLocations(await createFaultFixture(change, true), { pathPattern: '\\.attic~' })).toEqual(
      ALLOWED_LOCATIONS[change],
    )
  },
)

test.each([
  ['trash', 'parent', 'home'],
  ['put back', 'child', 'home'],
  ['delete', 'child', 'nowhere'],
])(
  'recovery from %s, interrupted while the %s moved, can itself be killed at any step',
  async (change, id, expectedLocation) => {
    const fixture = await createFaultFixture(change)
    const crashedHome = await fixture.killAtStep(1, { pathPattern: `--.${id}$` })
    expect(await collectFinalLocations(fixture, { crashedHome })).toEqual([expectedLocation])
  },
)
