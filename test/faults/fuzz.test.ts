import { appendFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compress } from '@mongodb-js/zstd'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { getCatalogPath } from '../../server/catalog/database.ts'
import { encodeLog, LogBuilder } from '../../server/demo/log-builder.ts'
import { readZstdChunks } from '../../server/dsh/log/decode.ts'
import { FileWindow } from '../../server/filesystem/file-window.ts'
import { ISSUES } from '../../server/model/messages/tables/issues.ts'
import { createHome, listIssueCodes, openApplication } from '../support/application.ts'

const generateSamples = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number) => fc.sample(arbitrary, { seed: 1, numRuns })
const MiB = 2 ** 20

function buildConversation(id: string, version = 0) {
  const log = new LogBuilder({ version, id, createdAt: 1_700_000_000_000, cwd: '/p' })
  for (const turnNumber of [1, 2, 3]) {
    const tools = [{ name: 'read', args: { path: `文件 ${turnNumber}` }, result: 'quince '.repeat(40) }]
    log.appendTurn({
      prompt: `Question 问 ${turnNumber}`,
      steps: [{ reasoning: 'Hm', tools }, { text: `Answer ${turnNumber}` }],
    })
  }
  return log.appendTitle('Fruit').appendCompaction('In short').appendLabel('Label')
}

function buildBlock(type: number, size: number, body: Buffer | string, isLast = false) {
  const header = Buffer.alloc(3)
  header.writeUIntLE((size << 3) | (type << 1) | Number(isLast), 0, 3)
  return Buffer.concat([header, Buffer.from(body)])
}
const buildFrameHeader = (windowLog: number) => Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3])
/** Builds a frame of `blockCount` RLE blocks. Each block takes four bytes and decodes to `size` bytes. */
const buildRleFrame = (blockCount: number, size: number, windowLog = 17) =>
  Buffer.concat([
    buildFrameHeader(windowLog),
    ...Array(blockCount).fill(buildBlock(1, size, 'x')),
    buildBlock(0, 0, '', true),
  ])

/** Asserts that `logs` produce rows, that the read routes succeed for each, and that the catalog is not rebuilt. */
async function expectReadable(logs: ((id: string) => Promise<Buffer> | Buffer)[], compressed = true) {
  const home = createHome()
  const api = await openApplication(home)
  const initialCatalogStat = statSync(getCatalogPath(home.home))
  for (const [index, buildBytes] of logs.entries())
    home.writeFile(`sessions/--p--/s${index}/session.jsonl${compressed ? '.zstd' : ''}`, await buildBytes(`s${index}`))
  await api.syncCatalog()
  const rows = await api.listSessions()
  expect(rows.length).toBeGreaterThan(logs.length * 0.9)
  for (const { id, title, bytes, indexed, issues } of rows) {
    expect([typeof title, bytes >= 0, indexed, issues.filter(({ code }) => !ISSUES[code])]).toEqual([
      'string',
      true,
      true,
      [],
    ])
    const { total, items } = await api.get('/session/messages', { id })
    expect(items.filter(({ role, text }) => typeof role !== 'string' || typeof text !== 'string')).toEqual([])
    expect(items).toHaveLength(total)
    for (const path of ['/session', '/session/preview', '/session/outline']) await api.get(path, { id })
  }
  for (const path of ['/overview', '/storage', '/health']) await api.get(path)
  await api.searchSessions('question')
  const { ino, birthtimeMs } = statSync(getCatalogPath(home.home))
  expect(initialCatalogStat).toMatchObject({ ino, birthtimeMs })
  return rows
}

describe('logs with random byte damage are listed and readable', () => {
  const edit = fc.tuple(
    fc.nat(),
    fc.nat(40),
    fc.oneof(fc.uint8Array({ maxLength: 6 }), fc.constant(buildFrameHeader(20)), fc.constant(Buffer.alloc(50))),
    fc.constantFrom('overwrite', 'overwrite', 'splice', 'truncate'),
  )
  const applyEdit = (bytes: Buffer, [position, length, randomBytes, editKind]) => {
    const offset = position % (bytes.length + 1)
    const suffixOffset =
      editKind === 'truncate' ? bytes.length : offset + (editKind === 'overwrite' ? randomBytes.length : length)
    return Buffer.concat([bytes.subarray(0, offset), randomBytes, bytes.subarray(suffixOffset)])
  }
  test.each([true, false])('compressed: %s', async (compressed) => {
    const logs = (await generateSamples(fc.array(edit, { minLength: 1, maxLength: 4 }), 200)).map(
      (edits) => async (id) => edits.reduce(applyEdit, await encodeLog(buildConversation(id), compressed, 3)),
    )
    expect((await expectReadable(logs, compressed)).flatMap(listIssueCodes)).toEqual(
      expect.arrayContaining(['torn', 'corrupt']),
    )
  })
})

test('logs with wrong types and extreme numbers in any field are listed and readable', async () => {
  const DEEP_JSON = `${'['.repeat(20_000)}${']'.repeat(20_000)}`
  const RAW_VALUES = [
    'null',
    'true',
    '-1',
    '0.5',
    '1e300',
    '1e999',
    '9007199254740991',
    '""',
    '"\\ud800\\u0000"',
    '[]',
    '[null,[1]]',
    '{}',
    '{"toString":1,"valueOf":1}',
    '{"__proto__":{"type":"text"}}',
    DEEP_JSON,
    JSON.stringify(DEEP_JSON),
  ]
  const listProperties = (value) =>
    value && typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[value, key], ...listProperties(value[key])])
      : []
  const replacementLists = fc.array(fc.tuple(fc.nat(), fc.nat(RAW_VALUES.length - 1)), { minLength: 10, maxLength: 60 })
  const logs = (await generateSamples(replacementLists, 200)).map((replacements) => (id) => {
    const log = buildConversation(id).appendEvent('schedule/change', {
      operation: 'create',
      schedule: { id: 's', kind: 'at' },
    })
    const [header, ...events] = [
      { type: 'session', delegationDepth: 0, ...log.header },
      ...log.lines.map((line) => JSON.parse(line)),
    ]
    const properties = [header, ...events].flatMap(listProperties)
    for (const [propertyIndex, valueIndex] of replacements) {
      const [owner, key] = properties[propertyIndex % properties.length]
      if (owner !== header || key !== 'id') owner[key] = `@${valueIndex}@`
    }
    return Buffer.from(
      [header, ...events]
        .map((line) => `${JSON.stringify(line).replace(/"@(\d+)@"/g, (_, valueIndex) => RAW_VALUES[valueIndex])}\n`)
        .join(''),
    )
  })
  const rows = await expectReadable(logs, false)
  expect(rows).toHaveLength(200)
  const times = rows.flatMap(({ createdAt, lastActivity }) => [createdAt, lastActivity])
  expect(times.filter((time) => Number.isNaN(new Date(time).getTime()))).toEqual([])
  expect(rows.flatMap(({ issues }) => issues).filter(({ detail }) => /convert/.test(detail))).toEqual([])
})

test('a frame with a large window and a million tiny blocks is decoded', async () => {
  const file = new FileWindow(createHome().writeFile('log', buildRleFrame(1_000_000, 1, 23)))
  const chunks = await Array.fromAsync(readZstdChunks(file, 0))
  file.close()
  expect(chunks.filter(({ damage }) => damage)).toEqual([])
  expect(Buffer.concat(chunks.map(({ bytes }) => bytes)).length).toBeGreaterThanOrEqual(1_000_000)
})

describe('a pathological frame is reported as an issue', () => {
  const PATHOLOGICAL_FRAMES = {
    'of 13 GB in one line': () => buildRleFrame(100_000, 128 * 1024),
    'repeated to a total of 16 GB': () => Buffer.concat(Array(1000).fill(buildRleFrame(127, 128 * 1024))),
    'with a window of 2 TB': () => buildRleFrame(200, 1000, 41),
    'with blocks over the limit and a zeroed end': () =>
      Buffer.concat([buildRleFrame(2000, 2 * MiB - 1), Buffer.alloc(9)]),
    'that claims 16 EB of content': () =>
      Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xe0]), Buffer.alloc(8, 255), buildBlock(1, 9, 'x', true)]),
    'that is only magic numbers': () => Buffer.alloc(4 * MiB, buildFrameHeader(20).subarray(0, 4)),
  }

  test.each(Object.keys(PATHOLOGICAL_FRAMES))('%s', async (name) => {
    const path = join(createHome().temporaryDirectory, 'log')
    writeFileSync(path, PATHOLOGICAL_FRAMES[name]())
    const file = new FileWindow(path)
    const decoded = { totalBytes: 0, maxChunkBytes: 0, damage: [] }
    for await (const { bytes, damage } of readZstdChunks(file, 0)) {
      decoded.totalBytes += bytes.length
      decoded.maxChunkBytes = Math.max(decoded.maxChunkBytes, bytes.length)
      if (damage) decoded.damage.push(damage.code)
    }
    file.close()
    expect(decoded.damage).toEqual([expect.stringMatching(/^(corrupt|torn)$/)])
    expect(decoded.maxChunkBytes).toBeLessThanOrEqual(16 * MiB)
    expect(decoded.totalBytes).toBeLessThan(400 * MiB)
  })

  test('and the conversation before it is kept', async () => {
    const [row] = await expectReadable([
      async (id) => Buffer.concat([await encodeLog(buildConversation(id), true), buildRleFrame(100_000, 128 * 1024)]),
    ])
    expect([row.title, listIssueCodes(row)]).toEqual(['Fruit', ['corrupt']])
  })
})

test.each(['\n', 'x\n'])(
  'reading stops within a hundred million lines of %j, and the preceding conversation is kept',
  async (line) => {
    const paddingFrame = await compress(Buffer.alloc(10_000_000, line))
    const [row] = await expectReadable([
      async (id) => Buffer.concat([await encodeLog(buildConversation(id), true), ...Array(20).fill(paddingFrame)]),
    ])
    expect([row.title, listIssueCodes(row)]).toEqual(['Fruit', ['corrupt']])
  },
)

test('a text of 20 MiB of one character is not classified as a decompression bomb', async () => {
  const home = createHome()
  await home.addSession('a', {
    build: (log) => log.appendEvent('note', { text: 'x'.repeat(20 * MiB) }).appendTitle('After it'),
  })
  expect(await (await openApplication(home)).findRow('a')).toMatchObject({ title: 'After it', issues: [] })
})

test.each([true, false])(
  'incremental reads in arbitrary chunks equal a single full read, compressed: %s',
  async (compressed) => {
    const [incrementalHome, completeHome] = [createHome(), createHome()]
    const cases = await Promise.all(
      (
        await generateSamples(
          fc.tuple(
            fc.array(fc.nat(), { minLength: 4, maxLength: 4 }),
            fc.integer({ min: 1, max: 9 }),
            fc.option(fc.nat(), { freq: 2 }),
          ),
          60,
        )
      ).map(async ([splitPoints, linesPerFrame, flipPosition], index) => {
        const bytes = await encodeLog(buildConversation(`s${index}`), compressed, linesPerFrame)
        if (flipPosition !== null) bytes[150 + (flipPosition % (bytes.length - 150))] ^= 0x10
        const chunkOffsets = [
          0,
          ...splitPoints.map((splitPoint) => splitPoint % bytes.length).sort((a, b) => a - b),
          bytes.length,
        ]
        const name = `sessions/--p--/s${index}/session.jsonl${compressed ? '.zstd' : ''}`
        completeHome.writeFile(name, bytes)
        return { path: incrementalHome.writeFile(name, ''), bytes, chunkOffsets }
      }),
    )
    const incrementalApi = await openApplication(incrementalHome)
    for (let round = 0; round < 5; round++) {
      for (const { path, bytes, chunkOffsets } of cases)
        appendFileSync(path, bytes.subarray(chunkOffsets[round], chunkOffsets[round + 1]))
      await incrementalApi.syncCatalog()
    }
    async function fetchAllResponses({ listIds, get, searchSessions }) {
      const paths = ['/session/messages', '/session/outline']
      const calls = (await listIds()).flatMap((id) => [
        // Neither comes from the log: `revision` identifies the file, and `directory` is a check with a timeout.
        get('/session', { id }).then(({ revision: _revision, directory: _directory, ...detail }) => detail),
        ...paths.map((path) => get(path, { id })),
        get('/session/messages', { id, offset: 7 }),
      ])
      return [
        await Promise.all(calls),
        (await searchSessions('answer 3', { limit: 100 })).map(({ sessionId }) => sessionId).sort(),
      ]
    }
    expect(await fetchAllResponses(incrementalApi)).toEqual(
      await fetchAllResponses(await openApplication(completeHome)),
    )
  },
)

test('no search query causes a catalog error or rebuild', async () => {
  const home = createHome()
  await home.addSession('a', { prompt: 'word' })
  const { searchSessions } = await openApplication(home)
  const { ino, birthtimeMs } = statSync(getCatalogPath(home.home))
  const queries = [
    ...(await generateSamples(fc.string({ unit: 'binary' }), 100)),
    '\u0301',
    '\ue000',
    'NEAR(" * ^',
    'w '.repeat(250),
    '字'.repeat(500),
  ]
  for (const query of queries) expect(await searchSessions(query)).toBeInstanceOf(Array)
  expect(statSync(getCatalogPath(home.home))).toMatchObject({ ino, birthtimeMs })
})
