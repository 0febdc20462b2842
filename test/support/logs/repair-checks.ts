/** Runs the diagnosis and the repair on a session directory, and compares their results with DSH's real code. */
import { cpSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect } from 'vitest'
import type { LogEnvironment } from '../../../server/dsh/diagnosis/environment.ts'
import { SessionDiagnoser } from '../../../server/dsh/diagnosis/session-diagnoser.ts'
import type { Home } from '../../../server/dsh/home.ts'
import { repairSession } from '../../../server/dsh/repair/repair-session.ts'
import type { RepairTarget } from '../../../server/model/diagnosis.ts'
import { getDshVerdict } from '../dsh-oracle.ts'
import { compressFrame, listShownLabels } from './raw-log.ts'

export const createEnvironment = (home: Home): LogEnvironment => ({
  attachmentsDirectory: home.attachments,
  presets: { '0.1.0': ['standard'] },
})

export const diagnoseSession = (home: Home, directory: string) =>
  new SessionDiagnoser().diagnoseSession(directory, createEnvironment(home))

/** Repairs a copy of `directory`, and returns the copy with the repair's result. */
export async function repairCopy(home: Home, directory: string, target: RepairTarget) {
  const repairedDirectory = join(home.root, 'repaired', relative(home.sessions, directory))
  rmSync(repairedDirectory, { recursive: true, force: true })
  cpSync(directory, repairedDirectory, { recursive: true })
  const { summary, file, content } = await repairSession(repairedDirectory, target, createEnvironment(home))
  if (content) {
    const headerLength = content.indexOf(0x0a) + 1
    const batches = [content.subarray(0, headerLength), content.subarray(headerLength)].filter(({ length }) => length)
    writeFileSync(join(repairedDirectory, file), Buffer.concat(batches.map(compressFrame)))
  }
  return { repairedDirectory, summary, isChanged: content !== undefined }
}

/**
 * Repairs a copy of `directory`, then expects the target release to open and continue it, and a second repair to
 * change nothing. Returns what that release reads.
 */
export async function expectAcceptedRepair(home: Home, directory: string, target: RepairTarget) {
  const environment = createEnvironment(home)
  const repair = await repairCopy(home, directory, target)
  const { events, ...errors } = await getDshVerdict(repair.repairedDirectory, target.release, environment)
  expect(errors, `${target.release} after the repair`).toEqual({})
  const { content, summary } = await repairSession(repair.repairedDirectory, target, environment)
  expect([summary.changes, content === undefined], `a second repair for ${target.release}`).toEqual([[], true])
  return { ...repair, events, labels: listShownLabels(events) }
}
