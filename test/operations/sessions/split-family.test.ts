import { expect, test } from 'vitest'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'

async function openFamily(parentOptions = {}) {
  const home = createHome()
  await home.addSession('parent', parentOptions)
  await home.addSession('child', { subagentOf: 'parent', prompt: 'xylophone' })
  await home.addSession('grandchild', { subagentOf: 'child', prompt: 'xylophone' })
  await home.addSession('other')
  return { home, ...(await openApplication(home)) }
}

test.each([
  ['child', ['parent']],
  ['grandchild', ['parent']],
  ['child', ['grandchild', 'parent', 'child']],
])(
  'with the %s in the trash, deleting %j includes each family member exactly once',
  async (trashedId, requestedIds) => {
    const { home, runAction, createPlan, applyPlan, listIds } = await openFamily()
    await runAction('trash', [trashedId])
    const plan = await createPlan('delete', requestedIds)
    expect(plan.sessions.map(({ id }) => id)).toEqual(['parent', 'child', 'grandchild'])
    expect(await applyPlan(plan)).toEqual({ parent: 'done', child: 'done', grandchild: 'done' })
    expect([await listIds(), await listIds({ state: 'trash' }), findFilesContaining(home, 'xylophone')]).toEqual([
      ['other'],
      [],
      [],
    ])
  },
)

test('deleting only the parent counts its trashed subagents and keeps them', async () => {
  const { runAction, createPlan, applyPlan, listIds } = await openFamily()
  await runAction('trash', ['child'])
  const plan = await createPlan('delete', ['parent'], { subagents: false })
  expect([plan.subagents, await applyPlan(plan)]).toEqual([2, { parent: 'done' }])
  expect(await listIds({ state: 'trash' })).toEqual(['child', 'grandchild'])
})

test.each(['trash', 'delete'])('%s of an archived parent without its subagents keeps them archived', async (action) => {
  const { runAction, listIds, findRow } = await openFamily()
  await runAction('archive', ['parent'])
  const { archivedAt } = await findRow('parent')
  expect(await runAction(action, ['parent'], { subagents: false })).toEqual({ parent: 'done' })
  expect(await listIds({ state: 'archived' })).toEqual(['child', 'grandchild'])
  expect((await findRow('child')).archivedAt).toBe(archivedAt)
})

test('unarchiving a parent that was trashed and untrashed without its subagents unarchives them too', async () => {
  const { home, runAction, listIds } = await openFamily({ archived: true })
  await runAction('trash', ['parent'], { subagents: false })
  await runAction('untrash', ['parent'])
  await runAction('unarchive', ['parent'])
  expect([await listIds({ state: 'archived' }), home.readRegistry().global.archivedSessionIds]).toEqual([[], []])
})
