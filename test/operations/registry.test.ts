import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ACTIONS } from '../../server/model/operation-table.ts'
import { OPERATIONS } from '../../server/operations/registry.ts'

const OPERATION_FILES = globSync('**/*.operation.ts', { cwd: join(import.meta.dirname, '../../server/operations') })

test('the registry has one operation for each file, and one for each entry of the operation table', () => {
  expect(OPERATIONS).toHaveLength(OPERATION_FILES.length)
  expect(OPERATIONS.map(({ action }) => action)).toEqual(expect.arrayContaining([...ACTIONS, 'import']))
})

test.each(OPERATION_FILES)('%s has a test that runs the contract suite', (path) => {
  const source = readFileSync(join(import.meta.dirname, path.replace(/\.ts$/, '.test.ts')), 'utf8')
  expect(source).toMatch(/describe(Operation|Session)Contract\(/)
})
