/** Logs with known verdicts, and an application whose diagnoses can be counted. */
import { basename } from 'node:path'
import { expect, vi } from 'vitest'
import type { LogBuilder } from '../../server/demo/log-builder.ts'
import { createInProcessDiagnoser, openApplication } from './application.ts'
import type { TestHome } from './home.ts'

export const ALL_RELEASES = ['0.1.0', '0.1.5', '0.2.0']
export const LATER_RELEASES = ['0.1.5', '0.2.0']

/** Every release refuses the log. */
export const appendUnknownEvent = (log: LogBuilder) => log.appendEvent('notes/added', {})
/** In format 0, only the migration of later releases refuses the log. */
export const appendIgnorableEvent = (log: LogBuilder) => log.appendEvent('meter/sample', {}, { ignorable: true })
/** DSH opens the log, but a provider rejects the next request. */
export const appendUnansweredCall = (log: LogBuilder) =>
  log.appendTurn({ prompt: 'Run it', steps: [{ tools: [{ name: 'bash', args: {}, unanswered: true }] }] })

/** `beforeDiagnosis` receives each session's id, and may delay its diagnosis or make it throw. */
export async function openDiagnosedApplication(
  home: TestHome,
  { diagnoseInBackground = false, beforeDiagnosis = (_id: string): unknown => undefined } = {},
) {
  const diagnosedIds: string[] = []
  const realDiagnoser = createInProcessDiagnoser()
  const diagnoseSession = async (directory: string, environment: object) => {
    diagnosedIds.push(basename(directory))
    await beforeDiagnosis(basename(directory))
    return realDiagnoser.diagnoseSession(directory, environment)
  }
  const client = await openApplication(home, { diagnoseInBackground, diagnoser: { ...realDiagnoser, diagnoseSession } })
  if (!diagnoseInBackground) await client.waitUntilDiagnosed()
  const isDiagnosing = async () => (await client.get('/status')).diagnosing
  return {
    ...client,
    diagnosedIds,
    isDiagnosing,
    getReport: async () => (await client.get('/health')).diagnosis,
    waitUntilIdle: () => vi.waitFor(async () => expect(await isDiagnosing()).toBe(false), { timeout: 20_000 }),
  }
}
