import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { createHome, openApplication } from '../support/application.ts'

async function createFixture() {
  const home = createHome()
  await home.addSession('a', { title: 'Zebra crossing', idleDays: 1 })
  await home.addSession('a1', {
    title: 'Helper',
    subagentOf: 'a',
    idleDays: 50,
    answer: randomBytes(6000).toString('hex'),
  })
  await home.addSession('b', { title: 'Café menu', idleDays: 40, cwd: '/work/b' })
  await home.addSession('c', { title: 'apple 10', idleDays: 100, archived: true })
  await home.addSession('d', { title: 'Apple 9', idleDays: 3, registered: false })
  const api = await openApplication(home)
  return {
    ...api,
    listOrderedIds: async (query) => (await api.listSessions({ fold: true, ...query })).map(({ id }) => id),
  }
}

test('sorts by each key and direction', async () => {
  const { listOrderedIds, runAction } = await createFixture()
  await runAction('archive', ['b'])
  expect(await listOrderedIds({})).toEqual(['a', 'd', 'b', 'c'])
  expect(await listOrderedIds({ order: 'asc' })).toEqual(['c', 'b', 'd', 'a'])
  expect(await listOrderedIds({ sort: 'title' })).toEqual(['d', 'c', 'b', 'a'])
  expect((await listOrderedIds({ sort: 'size' }))[0]).toBe('a')
  expect((await listOrderedIds({ sort: 'archived', order: 'asc' }))[0]).toBe('b')
})

test('filters by title or id, project, idle time and size', async () => {
  const { listOrderedIds } = await createFixture()
  expect(await listOrderedIds({ q: 'CAFE' })).toEqual(['b'])
  expect(await listOrderedIds({ q: 'a1' })).toEqual(['a1'])
  expect(await listOrderedIds({ q: '%' })).toEqual([])
  expect(await listOrderedIds({ project: 'unregistered' })).toEqual(['d'])
  expect(await listOrderedIds({ idle: 30, idleUnder: 90 })).toEqual(['b'])
  expect(await listOrderedIds({ size: 5000 })).toEqual(['a'])
  expect(await listOrderedIds({ kind: 'subagent' })).toEqual(['a1'])
})

test('groups by project with unregistered last, and expands a family on request', async () => {
  const { get, listOrderedIds } = await createFixture()
  const { groups, total, count } = await get('/sessions', {
    fold: true,
    group: true,
    expand: 'a',
    collapse: 'workspace-2',
  })
  expect(groups.map(({ id, count, rows }) => [id, count, rows])).toEqual([
    ['workspace-1', 2, 3],
    ['workspace-2', 1, 0],
    ['unregistered', 1, 1],
  ])
  expect([total, count]).toEqual([4, 4])
  expect(await listOrderedIds({ group: true, expand: 'a' })).toEqual(['a', 'a1', 'c', 'b', 'd'])
})

test('paginates without gaps, and the overview agrees with the lists', async () => {
  const { get, listOrderedIds } = await createFixture()
  expect(await get('/sessions', { offset: 4, limit: 2 })).toMatchObject({ total: 5, items: [{ id: 'c' }] })
  const { states, facets } = await get('/overview')
  for (const state of Object.keys(states)) expect(states[state]).toBe((await listOrderedIds({ state })).length)
  expect(facets).toMatchObject({ subagent: 1, blank: 0, problems: 0 })
})

test('a preview has the first steps of every turn, regardless of the step count of earlier turns', async () => {
  const home = createHome()
  const steps = [{ tools: Array(80).fill({ name: 'read', args: {}, result: '' }) }, { text: 'Done' }]
  await home.addSession('a', {
    prompt: null,
    build: (log) => log.appendTurn({ prompt: 'One', steps }).appendTurn({ prompt: 'Two', steps }),
  })
  const { items } = await (await openApplication(home)).get('/session/preview', { id: 'a' })
  expect(items.map(({ role }) => role[0]).join('')).toBe('utttttauttttta')
})
