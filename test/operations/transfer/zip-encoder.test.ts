import { randomBytes } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import { Unzip, UnzipInflate } from 'fflate'
import { expect, test } from 'vitest'
import yauzl from 'yauzl'
import { encodeZip } from '../../../server/operations/transfer/zip-encoder.ts'
import { computeSha256 } from '../../support/zip.ts'

const KIB = 1024

test('entries of any size and chunking decode from the central directory, and from the local headers', async () => {
  const entries = [0, 1, 512 * KIB - 1, 512 * KIB, 512 * KIB + 1, 1024 * KIB, 4000 * KIB].flatMap((size) =>
    [true, false].map((compress) => {
      const bytes = Buffer.alloc(size, randomBytes(5000).toString('hex'))
      const content = [bytes.subarray(0, size >> 2), Buffer.alloc(0), bytes.subarray(size >> 2)]
      return { path: `目录/${size}-${compress}`, content, compress, bytes }
    }),
  )
  const archive = await buffer(encodeZip(entries))
  const expected = entries.map(({ path, bytes }) => [path, computeSha256(bytes)])

  const zip = await yauzl.fromBufferPromise(archive)
  const decoded = []
  for await (const entry of zip.eachEntry()) {
    const bytes = await buffer(await zip.openReadStreamPromise(entry))
    expect(entry.crc32).toBe(crc32(bytes))
    decoded.push([entry.fileName, computeSha256(bytes)])
  }
  expect(decoded).toEqual(expected)

  const streamed = new Map<string, Uint8Array[]>()
  const unzip = new Unzip((file) => {
    file.ondata = (_, chunk) => streamed.getOrInsert(file.name, []).push(chunk)
    file.start()
  })
  unzip.register(UnzipInflate)
  unzip.push(archive, true)
  expect([...streamed].map(([path, chunks]) => [path, computeSha256(Buffer.concat(chunks))])).toEqual(expected)
})

test('more than 65,535 entries get a ZIP64 end record', async () => {
  const entryCount = 65_537
  const entries = Array.from({ length: entryCount }, (_, index) => ({ path: `${index}`, content: [], compress: false }))
  const zip = await yauzl.fromBufferPromise(await buffer(encodeZip(entries)))
  const { value: firstEntry } = await zip.eachEntry().next()
  expect([zip.entryCount, firstEntry.fileName]).toEqual([entryCount, '0'])
})
