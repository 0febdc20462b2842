import { onTestFinished } from 'vitest'
import { openApplication } from '../../support/application.ts'
import type { TestHome } from '../../support/home.ts'
import { type Change, FaultFixture } from './fixture.ts'

export function createFaultFixture(change: Change, crossVolume = false) {
  const fixture = new FaultFixture(change, crossVolume)
  onTestFinished(() => fixture.remove())
  return fixture.prepare()
}

/** Restarts the application on `home`, verifies the home, and returns the family's location. */
export async function restartAndVerify(fixture: FaultFixture, home: TestHome, label = '') {
  const api = await openApplication(home)
  try {
    return await fixture.verifyHome(home, api)
  } catch (error) {
    error.message = `${label}: ${error.message}`
    throw error
  } finally {
    await api.close()
  }
}
