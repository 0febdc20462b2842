import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { acquireLeases } from '../../../server/dsh/runtime/lease.ts'
import { openWithDshLease } from '../../support/dsh-libraries.ts'
import { TestHome } from '../../support/home.ts'
import { getRefusalCodes } from '../adapters/adapter-operations.ts'

const procLocks = vi.hoisted(() => ({ hidden: false }))
vi.mock('../../../server/filesystem/read.ts', async (importOriginal) => {
  const originalModule = await importOriginal()
  return { ...originalModule, readText: (path) => (procLocks.hidden ? '' : originalModule.readText(path)) }
})

test.runIf(process.platform === 'linux').each([
  ['flock and /proc/locks', false, true],
  ['flock alone, as for a DSH in another container', true, true],
  ['/proc/locks alone, where flock is not installed', false, false],
])('held leases among hundreds are detected by %s', async (_method, isProcLocksHidden, hasFlock) => {
  const home = new TestHome()
  const targets = Array.from({ length: 300 }, (_, index) => ({
    id: `s${index}`,
    directory: home.createDirectory(`-s ${index}`),
  }))
  for (const { directory } of targets) writeFileSync(join(directory, 'session.lock'), '')
  const closeFunctions = []
  for (const target of [0, 119, 121, 299].map((index) => targets[index])) {
    target.directory = (await home.addSession(target.id)).directory
    closeFunctions.push(await openWithDshLease(home, target.id))
  }
  onTestFinished(async () => {
    vi.unstubAllEnvs()
    await Promise.all(closeFunctions.map((close) => close()))
    home.remove()
  })
  procLocks.hidden = isProcLocksHidden
  if (!hasFlock) vi.stubEnv('PATH', home.temporaryDirectory)
  const hold = await acquireLeases(targets.map((target) => [target]))
  await hold.release()
  expect(getRefusalCodes(hold.refused)).toEqual({ s0: 'in-use', s119: 'in-use', s121: 'in-use', s299: 'in-use' })
})
