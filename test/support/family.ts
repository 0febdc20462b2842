import { createHome } from './application.ts'

export async function createFamilyHome(home = createHome()) {
  const parent = await home.addSession('parent', { title: 'The parent' })
  await home.addSession('child', { subagentOf: 'parent' })
  await home.addSession('grandchild', { subagentOf: 'child' })
  await home.addSession('fork', { forkOf: parent.log })
  await home.addSession('fork-child', { subagentOf: 'fork' })
  return home
}
export const FAMILY_DONE = { parent: 'done', child: 'done', grandchild: 'done' }
export const buildFamilyOutcomes = (code: string) => ({ parent: code, child: code, grandchild: code })
