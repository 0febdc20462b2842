import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { compress } from '@mongodb-js/zstd'
import { expect, test } from 'vitest'
import { decodeSessionId, encodeSessionId, getProjectDirectoryName } from '../../../server/dsh/layout.ts'
import { readLogBatches } from '../../../server/dsh/log/events.ts'
import { createHome } from '../../support/application.ts'

const buildEventLine = (seq: number, text = 'x') =>
  `${JSON.stringify({ type: 'note', seq, time: 1, data: { text } })}\n`
const compressFrame = (text: string) => compress(Buffer.from(text))
/** Builds a zstd frame of raw (uncompressed) blocks, so the bytes of `blocks` appear verbatim in the file. */
function buildRawFrame(...blocks: Buffer[]) {
  const encodedBlocks = blocks.flatMap((block, index) => {
    const header = Buffer.alloc(3)
    header.writeUIntLE((block.length << 3) | Number(index === blocks.length - 1), 0, 3)
    return [header, block]
  })
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58]), ...encodedBlocks])
}

async function readLog(parts: (Buffer | string)[], compressed = true) {
  const path = join(createHome().temporaryDirectory, 'log')
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))))
  const result = { seqs: [], damage: [], maxBatchSize: 0 }
  for await (const { events, damage } of readLogBatches(path, compressed, { types: new Set(['note']) })) {
    for (const { seq } of events) result.seqs.push(seq)
    result.maxBatchSize = Math.max(result.maxBatchSize, events.length)
    if (damage) result.damage.push(damage.code)
  }
  return result
}

const buildThreeFrames = () => Promise.all([0, 1, 2].map((seq) => compressFrame(buildEventLine(seq))))

test('a truncated last frame is flagged, and complete frames and blocks are read', async () => {
  const [firstFrame, secondFrame, thirdFrame] = await buildThreeFrames()
  expect(await readLog([firstFrame, secondFrame, thirdFrame.subarray(0, -5)])).toMatchObject({
    seqs: [0, 1],
    damage: ['torn'],
  })
  const blocks = buildRawFrame(Buffer.from(buildEventLine(1)), Buffer.from(buildEventLine(2)))
  expect(await readLog([firstFrame, blocks.subarray(0, -5)])).toMatchObject({ seqs: [0, 1], damage: ['torn'] })
})

test('a zero-filled tail is flagged, after a frame or inside one', async () => {
  const [firstFrame, secondFrame, thirdFrame] = await buildThreeFrames()
  expect(await readLog([firstFrame, secondFrame, Buffer.alloc(4096)])).toMatchObject({ seqs: [0, 1], damage: ['torn'] })
  expect(await readLog([firstFrame, secondFrame, thirdFrame.subarray(0, 6), Buffer.alloc(4096)])).toMatchObject({
    seqs: [0, 1],
    damage: ['torn'],
  })
})

test('the magic number inside a raw block starts no frame', async () => {
  const [prefix, suffix] = buildEventLine(1, '@').split('@')
  const frameWithMagicNumber = buildRawFrame(
    Buffer.concat([Buffer.from(prefix), Buffer.from([0x28, 0xb5, 0x2f, 0xfd]), Buffer.from(suffix)]),
  )
  expect(
    await readLog([
      await compressFrame(buildEventLine(0)),
      frameWithMagicNumber,
      await compressFrame(buildEventLine(2)),
    ]),
  ).toMatchObject({
    seqs: [0, 1, 2],
    damage: [],
  })
})

test('reading continues after a corrupt frame', async () => {
  const [firstFrame, secondFrame, thirdFrame] = await buildThreeFrames()
  const wrongChecksum = Buffer.concat([secondFrame, Buffer.from('sums')])
  wrongChecksum[4] |= 4
  for (const corruptFrame of [
    Buffer.from('not a frame at all'),
    Buffer.alloc(100),
    wrongChecksum,
    wrongChecksum.subarray(0, -9),
  ]) {
    expect(await readLog([firstFrame, corruptFrame, thirdFrame])).toMatchObject({ seqs: [0, 2], damage: ['corrupt'] })
  }
})

test('a frame of any size is streamed', async () => {
  const lines = Array.from({ length: 20_000 }, (_, seq) => buildEventLine(seq, `${seq} `.repeat(200)))
  const { seqs, damage, maxBatchSize } = await readLog([
    await compressFrame(lines.join('')),
    await compressFrame(buildEventLine(20_000)),
  ])
  expect([seqs.length, seqs.at(-1), damage]).toEqual([20_001, 20_000, []])
  expect(maxBatchSize).toBeLessThan(1000)
})

test('115,000 frames are read in small batches', async () => {
  const { seqs, damage, maxBatchSize } = await readLog(
    Array.from({ length: 115_000 }, (_, seq) => buildRawFrame(Buffer.from(buildEventLine(seq)))),
  )
  expect([seqs.length, damage, maxBatchSize]).toEqual([115_000, [], 64])
})

test('a plain log yields complete lines, across batches and with either line ending', async () => {
  const longLine = buildEventLine(1, '汉'.repeat(100_000))
  expect(
    await readLog([buildEventLine(0).replace('\n', '\r\n'), longLine, buildEventLine(2), '{"type":"no'], false),
  ).toMatchObject({
    seqs: [0, 1, 2],
    damage: ['torn'],
  })
  expect(await readLog([buildEventLine(0), 'garbage\n', buildEventLine(2)], false)).toMatchObject({
    seqs: [0, 2],
    damage: ['corrupt'],
  })
})

test('missing or repeated events are flagged, and packed rows are not', async () => {
  const packedRow = '{"type":"text-chunks","seq0":1,"time0":1,"data":{"texts":["a","b","c"]}}\n'
  expect(await readLog([buildEventLine(0), packedRow, buildEventLine(4)], false)).toMatchObject({ damage: [] })
  expect(await readLog([buildEventLine(0), buildEventLine(1), buildEventLine(1)], false)).toMatchObject({
    seqs: [0, 1, 1],
    damage: ['sequence'],
  })
})

test('project and session directory names match DSH’s encoding', () => {
  expect(['C:\\a b', '/', '/x//项', undefined].map(getProjectDirectoryName)).toEqual([
    '--C-a~0020b--',
    '--root--',
    '--x-~9879--',
    '_no-cwd',
  ])
  expect(['..', 'a~b', '😀'].map(encodeSessionId)).toEqual(['~002E~002E', 'a~007Eb', '~D83D~DE00'])
  expect(decodeSessionId(encodeSessionId('a/😀~0041'))).toBe('a/😀~0041')
})

test('an assistant message parses the same for any position of its stream field, and with text that resembles that field', async () => {
  const message = { content: [{ type: 'text', text: '问 ,"stream":[1]},"surfaceOp":"append"}' }] }
  const [usage, stream] = [{ inputTokens: 1 }, [{ texts: ['问'] }]]
  const payloads = [
    { message, usage, stream },
    { turn: 1, stream, message, usage },
    { turn: 1, stream, message, usage, more: [] },
    { message: { ...message, stream }, usage, stream },
    { message, usage, more: [] },
  ]
  const lines = payloads.map((data, seq) =>
    JSON.stringify({ type: 'assistant/message', seq, data, surfaceOp: 'append' }),
  )
  const path = createHome().writeFile('log', `${lines.join('\n')}\n`)
  const actualEvents = []
  for await (const { events } of readLogBatches(path, false, { types: new Set(['assistant/message']) }))
    actualEvents.push(...events)
  expect(actualEvents).toMatchObject(payloads.map(({ message }) => ({ surfaceOp: 'append', data: { message, usage } })))
})

test('a large frame whose tail is zero-filled yields its complete blocks once', async () => {
  const blocks = Array.from({ length: 200 }, (_, seq) => Buffer.from(buildEventLine(seq)))
  const zeroChecksumFrame = Buffer.concat([buildRawFrame(...blocks), Buffer.alloc(4)])
  zeroChecksumFrame[4] |= 4
  expect(await readLog([zeroChecksumFrame])).toMatchObject({ seqs: [...blocks.keys()], damage: ['torn'] })
})
