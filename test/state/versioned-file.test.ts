import { existsSync, readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { readVersionedFile, writeVersionedFile } from '../../server/state/versioned-file.ts'
import { createHome } from '../support/application.ts'

/** Version 2 renames `a` to `b`, and version 3 adds `c`. */
const FORMAT = {
  migrations: [({ a, ...version1 }) => ({ ...version1, b: a }), (version2) => ({ ...version2, c: 'added' })],
  schema: z.looseObject({ b: z.number(), c: z.string() }),
}

function writeAndReadFile(content) {
  const path = createHome().writeFile('attic/example.json', content)
  const onDamaged = vi.fn()
  return { path, onDamaged, result: readVersionedFile(path, FORMAT, onDamaged) }
}

test.each([
  [{ version: 1, a: 7 }, 'added'],
  [{ version: 2, b: 7 }, 'added'],
  [{ version: 3, b: 7, c: 'stored' }, 'stored'],
])('%j passes through exactly the migrations after its version', (content, expected) => {
  expect(writeAndReadFile(content).result).toEqual({ b: 7, c: expected })
})

test('a file is written with the current version, and reading alone does not rewrite it', async () => {
  const { path, result } = writeAndReadFile({ version: 1, a: 7 })
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ version: 1, a: 7 })
  await writeVersionedFile(path, FORMAT, result)
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ version: 3, b: 7, c: 'added' })
})

test('a byte order mark and CRLF line endings change nothing', () => {
  expect(writeAndReadFile('\ufeff{\r\n"version": 2,\r\n"b": 7\r\n}\r\n').result).toEqual({ b: 7, c: 'added' })
})

test.each([
  ['a missing key', '{"version":3,"b":7}'],
  ['a key of an older version', '{"version":3,"a":7,"c":""}'],
  ['no version', '{"b":7,"c":""}'],
  ['version 0', '{"version":0,"b":7,"c":""}'],
  ['invalid JSON', '{"version":3,'],
])('a file with %s is renamed with its bytes intact, and reported', (_case, content) => {
  const { path, result, onDamaged } = writeAndReadFile(content)
  expect([result, existsSync(path), onDamaged.mock.calls.length]).toEqual([undefined, false, 1])
  expect(readFileSync(onDamaged.mock.calls[0][0], 'utf8')).toBe(content)
})

test('the next version is refused', () => {
  expect(() => writeAndReadFile({ version: 4, b: 7, c: '' })).toThrow(expect.objectContaining({ code: 'newer-data' }))
})
