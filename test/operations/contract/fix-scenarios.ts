/** One finding for each kind of Health fix. */
import { appendFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { FixKind } from '../../../server/model/health.ts'
import { appendEvents } from '../../support/home.ts'
import type { ContractFixture } from './operation-contract.ts'

/** Unlike a torn tail, damage before a valid frame is a finding even while the session runs. */
async function corruptLog({ sessions: { parent } }: ContractFixture) {
  appendFileSync(parent.path, Buffer.alloc(64))
  await appendEvents(parent, (log) => log.appendTitle('After the damage'))
}

function repeatWorkspace({ home }: ContractFixture) {
  const registry = home.readRegistry()
  registry.global.workspaceIds.push('workspace-1')
  home.writeFile('storages/workspace.json', registry)
}

/** `times` is 2 for a second call, which changes the finding of the first. */
export const CAUSE_FINDING: Record<FixKind, (fixture: ContractFixture, times?: number) => unknown> = {
  'set-aside': corruptLog,
  'clear-records': ({ sessions }, times = 1) =>
    rmSync(sessions[times > 1 ? 'parent' : 'other'].directory, { recursive: true }),
  'set-cache-aside': ({ home }, times = 1) => home.writeFile('storages/session_projcache.json', '{'.repeat(times)),
  'set-feedback-aside': ({ home }, times = 1) => home.writeFile('storages/message_feedback.json', '{'.repeat(times)),
  'repair-registry': repeatWorkspace,
  'move-log': ({ sessions: { parent } }, times = 1) =>
    times > 1
      ? appendFileSync(parent.path.replace(parent.directory, `${parent.directory}-renamed`), Buffer.alloc(8))
      : renameSync(parent.directory, `${parent.directory}-renamed`),
  'edit-config': ({ home }, times = 1) => home.writeFile('profiles/web/cordis.patch.yml', '# Empty\n'.repeat(times)),
  'set-config-aside'({ home }, times = 1) {
    if (times === 1) return home.writeFile('settings.yaml/file', '')
    rmSync(join(home.home.root, 'settings.yaml'), { recursive: true })
    return home.writeFile('settings.yaml', '[')
  },
}

export function getDshRunningCode(fix: FixKind) {
  if (fix === 'edit-config' || fix === 'set-config-aside') return null
  return ['set-aside', 'clear-records', 'move-log'].includes(fix) ? 'dsh-running' : 'dsh-holds-file'
}

export async function planFix(api, fix: FixKind) {
  const { findings } = await api.get('/health')
  return api.post('/health/plans', { finding: findings.find((finding) => finding.fix === fix).id })
}
