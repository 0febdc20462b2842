import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseRegistry } from '../../../server/dsh/metadata/registry.ts'
import { salvageRegistry } from '../../../server/dsh/metadata/registry-salvage.ts'

const ARCHIVED_IDS = ['a', 'b]"{', '会话']
const workspace = { path: 'C:\\p {1}', title: 'p, ]', sessionIds: ['a', 'c'], createdAt: 't', updatedAt: 't', extra: 1 }
const global = { initialized: true, workspaceIds: ['w'], archivedSessionIds: ARCHIVED_IDS, pinnedSessionIds: ['c'] }
const VALID_REGISTRY = { unit: { name: 'workspace', version: 2 }, global, tables: { workspaces: { w: workspace } } }
const REGISTRY_JSON = JSON.stringify(VALID_REGISTRY, null, 2)

function salvageAndValidate(content: string | Buffer) {
  const document = salvageRegistry(Buffer.from(content))
  expect(parseRegistry(JSON.stringify(document)).problems).toEqual([])
  return document
}

test.each([
  ['a byte order mark', `\ufeff${REGISTRY_JSON}`],
  ['UTF-16', Buffer.from(`\ufeff${REGISTRY_JSON}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${REGISTRY_JSON}`, 'utf16le').swap16()],
])('a registry with %s loses nothing', (_, content) => {
  expect(salvageAndValidate(content)).toEqual(VALID_REGISTRY)
})

test.each([
  ['trailing NUL bytes', `${REGISTRY_JSON}\0\0\0`],
  ['a comment', `// mine\n${REGISTRY_JSON}`],
  ['a trailing comma', REGISTRY_JSON.replace('"会话"', '"会话",')],
  ['an enclosing array', `[${REGISTRY_JSON}]`],
  ['duplicated content', REGISTRY_JSON + REGISTRY_JSON],
])('a registry with %s keeps its archived ids, pinned ids and workspaces', (_, content) => {
  expect(salvageAndValidate(content)).toEqual({ ...VALID_REGISTRY, global: { ...global, initialized: false } })
})

test('truncation at any offset keeps every complete archived id, and leaves the registry uninitialized', () => {
  const bytes = Buffer.from(REGISTRY_JSON)
  const endOffsets = ARCHIVED_IDS.map((id) => bytes.indexOf(JSON.stringify(id)) + Buffer.byteLength(JSON.stringify(id)))
  for (let length = 0; length < bytes.length; length++) {
    const archivedSessionIds = ARCHIVED_IDS.filter((_, index) => endOffsets[index] <= length)
    expect(salvageAndValidate(bytes.subarray(0, length)).global).toMatchObject({
      initialized: false,
      archivedSessionIds,
    })
  }
})

test('both sides of a merge conflict keep their archived ids', () => {
  const conflict = '<<<<<<< ours\n"archivedSessionIds": ["x"],\n=======\n"archivedSessionIds"'
  expect(salvageAndValidate(REGISTRY_JSON.replace('"archivedSessionIds"', conflict)).global.archivedSessionIds).toEqual(
    ['x', ...ARCHIVED_IDS],
  )
})

test.each([
  ['a', ['a']],
  [
    ['a', 5, null, ['b'], 'a'],
    ['a', 'b'],
  ],
  [{ a: true }, ['a']],
  [null, []],
])('archivedSessionIds of the wrong type, %j, yields the ids that it contains', (archivedSessionIds, expectedIds) => {
  const { global: salvagedGlobal } = salvageAndValidate(
    JSON.stringify({ ...VALID_REGISTRY, global: { ...global, archivedSessionIds } }),
  )
  expect(salvagedGlobal).toEqual({ ...global, archivedSessionIds: expectedIds })
})

test('two workspaces with the same path are merged, and a session stays in the first that lists it', () => {
  const workspaces = { w: workspace, x: { ...workspace, sessionIds: ['d'] }, y: { ...workspace, path: '/y' } }
  expect(salvageAndValidate(JSON.stringify({ ...VALID_REGISTRY, tables: { workspaces } })).tables.workspaces).toEqual({
    w: { ...workspace, sessionIds: ['a', 'c', 'd'] },
    y: { ...workspace, path: '/y', sessionIds: [] },
  })
})

test('a long truncated array keeps its ids', () => {
  const ids = Array.from({ length: 100_000 }, (_, index) => `session-${index}`)
  const text = JSON.stringify({ global: { archivedSessionIds: ids } }, null, 2)
  expect(salvageAndValidate(text.slice(0, -3)).global.archivedSessionIds).toHaveLength(ids.length)
})

test('any value in any field gives a registry that DSH accepts at startup', async () => {
  const keys = [...Object.keys(VALID_REGISTRY), ...Object.keys(global), ...Object.keys(workspace), 'w', 'workspaces']
  const checkFieldValue = (key: string, value: unknown) =>
    void salvageAndValidate(
      JSON.stringify(VALID_REGISTRY, (name, originalValue) =>
        name === key && originalValue !== value ? value : originalValue,
      ),
    )
  await fc.assert(fc.property(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), checkFieldValue), {
    seed: 1,
    numRuns: 500,
  })
})
