/**
 * Encodes a stream of entries as a ZIP, with ZIP64 where a field overflows. Blocks are deflated independently, so the
 * thread pool compresses several while the next is read.
 */
import { promisify } from 'node:util'
import { constants, crc32, deflateRaw, deflateRawSync } from 'node:zlib'

export interface ZipEntry {
  path: string
  content: AsyncIterable<Buffer> | Iterable<Buffer>
  compress: boolean
}

interface EntryRecord {
  path: string
  /** The entry has several blocks, so its checksum and sizes follow its data. */
  hasDescriptor: boolean
  crc: number
  bytes: number
  compressedBytes: number
  offset: number
}

interface PendingBlock {
  record: EntryRecord
  isFirst: boolean
  isLast: boolean
  deflating: Promise<Buffer>
}

type Field = [byteCount: 2 | 4 | 8, value: number]

const BLOCK_BYTES = 512 * 1024
/** Bounds the memory, and the time for which another request's file operation waits for the thread pool. */
const MAX_PENDING_BLOCKS = 6
/** A smaller block deflates in less time than a round trip to the thread pool takes. */
const MAX_SYNC_BYTES = 4096
/** Each chunk of the output costs a write to the socket, so small entries share one. */
const MIN_CHUNK_BYTES = 64 * 1024
const [MAX_UINT16, MAX_UINT32] = [0xffff, 0xffffffff]
const SIGNATURES = {
  localHeader: 0x04034b50,
  descriptor: 0x08074b50,
  centralHeader: 0x02014b50,
  zip64End: 0x06064b50,
  zip64Locator: 0x07064b50,
  end: 0x06054b50,
}
const VERSIONS = { deflate: 20, zip64: 45, madeByUnix: 0x032d }
const FLAGS = { descriptor: 0x8, utf8: 0x800 }
const DEFLATE_METHOD = 8
const ZIP64_EXTRA_ID = 1
/** A regular file that only its owner can read, as a Unix mode in the upper half. */
const FILE_ATTRIBUTES = 0o100600 * 0x10000

const deflateAsync = promisify(deflateRaw)

function packFields(...fields: Field[]): Buffer {
  const buffer = Buffer.allocUnsafe(fields.reduce((sum, [byteCount]) => sum + byteCount, 0))
  let offset = 0
  for (const [byteCount, value] of fields)
    offset =
      byteCount === 8 ? buffer.writeBigUInt64LE(BigInt(value), offset) : buffer.writeUIntLE(value, offset, byteCount)
  return buffer
}

/** The local time in MS-DOS format, which has the years 1980 to 2107. */
function toDosTime(date: Date): number {
  const year = Math.min(Math.max(date.getFullYear() - 1980, 0), 127)
  const day = (year << 9) | ((date.getMonth() + 1) << 5) | date.getDate()
  return day * 0x10000 + ((date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1))
}

/** The fields that the local and the central header share, from the flags to the length of the name. */
const getCommonFields = ({ path, hasDescriptor, crc, bytes, compressedBytes }: EntryRecord, time: number): Field[] => [
  [2, FLAGS.utf8 | (hasDescriptor ? FLAGS.descriptor : 0)],
  [2, DEFLATE_METHOD],
  [4, time],
  [4, crc],
  [4, Math.min(compressedBytes, MAX_UINT32)],
  [4, Math.min(bytes, MAX_UINT32)],
  [2, Buffer.byteLength(path)],
]

function encodeLocalHeader(record: EntryRecord, time: number): Buffer[] {
  const fields = getCommonFields(
    record.hasDescriptor ? { ...record, crc: 0, bytes: 0, compressedBytes: 0 } : record,
    time,
  )
  return [packFields([4, SIGNATURES.localHeader], [2, VERSIONS.deflate], ...fields, [2, 0]), Buffer.from(record.path)]
}

function encodeDescriptor({ crc, bytes, compressedBytes }: EntryRecord): Buffer {
  const sizeBytes = Math.max(bytes, compressedBytes) >= MAX_UINT32 ? 8 : 4
  return packFields([4, SIGNATURES.descriptor], [4, crc], [sizeBytes, compressedBytes], [sizeBytes, bytes])
}

function encodeCentralHeader(record: EntryRecord, time: number): Buffer[] {
  const largeValues = [record.bytes, record.compressedBytes, record.offset].filter((value) => value >= MAX_UINT32)
  const extra = largeValues.length
    ? packFields([2, ZIP64_EXTRA_ID], [2, largeValues.length * 8], ...largeValues.map((value): Field => [8, value]))
    : Buffer.alloc(0)
  const header = packFields(
    [4, SIGNATURES.centralHeader],
    [2, VERSIONS.madeByUnix],
    [2, extra.length ? VERSIONS.zip64 : VERSIONS.deflate],
    ...getCommonFields(record, time),
    [2, extra.length],
    // The length of the comment, the disk number and the internal attributes.
    [2, 0],
    [2, 0],
    [2, 0],
    [4, FILE_ATTRIBUTES],
    [4, Math.min(record.offset, MAX_UINT32)],
  )
  return [header, Buffer.from(record.path), extra]
}

/** `offset` and `bytes` are those of the central directory. The zeros are disk numbers and the comment's length. */
function encodeEnd(entryCount: number, offset: number, bytes: number): Buffer {
  const shortCount = Math.min(entryCount, MAX_UINT16)
  const [shortBytes, shortOffset] = [Math.min(bytes, MAX_UINT32), Math.min(offset, MAX_UINT32)]
  const end = packFields(
    [4, SIGNATURES.end],
    [4, 0],
    [2, shortCount],
    [2, shortCount],
    [4, shortBytes],
    [4, shortOffset],
    [2, 0],
  )
  if (shortCount < MAX_UINT16 && Math.max(bytes, offset) < MAX_UINT32) return end
  const zip64Fields = packFields(
    [2, VERSIONS.madeByUnix],
    [2, VERSIONS.zip64],
    [8, 0],
    [8, entryCount],
    [8, entryCount],
    [8, bytes],
    [8, offset],
  )
  const locator = packFields([4, SIGNATURES.zip64Locator], [4, 0], [8, offset + bytes], [4, 1])
  return Buffer.concat([packFields([4, SIGNATURES.zip64End], [8, zip64Fields.length]), zip64Fields, locator, end])
}

/** Yields blocks of `BLOCK_BYTES`, and then the last one, which may be empty. Each is in a buffer from `getBuffer`. */
async function* splitIntoBlocks(content: ZipEntry['content'], getBuffer: () => Buffer) {
  let [block, blockBytes] = [getBuffer(), 0]
  for await (const chunk of content) {
    for (let offset = 0; offset < chunk.length;) {
      if (blockBytes === BLOCK_BYTES) {
        yield { bytes: block, isLast: false }
        ;[block, blockBytes] = [getBuffer(), 0]
      }
      const copiedBytes = chunk.copy(block, blockBytes, offset)
      offset += copiedBytes
      blockBytes += copiedBytes
    }
  }
  yield { bytes: block.subarray(0, blockBytes), isLast: true }
}

function deflateBlock(bytes: Buffer, compress: boolean, isLast: boolean): Promise<Buffer> {
  const options = {
    // Logs are repetitive, so the fastest level increases the size only slightly.
    level: compress ? 1 : 0,
    // After a sync flush, the output of the next block continues the same Deflate stream.
    finishFlush: isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH,
    // Output that fits in one chunk takes one round trip to the thread pool. A log deflates to about a third.
    chunkSize: (compress ? bytes.length >> 1 : bytes.length) + 256,
  }
  if (bytes.length <= MAX_SYNC_BYTES) return Promise.resolve(deflateRawSync(bytes, options))
  const deflating = deflateAsync(bytes, options)
  // A cancelled download never awaits it.
  deflating.catch(() => {})
  return deflating
}

/** Reads each entry's `content` to its end before it requests the next entry. */
export async function* encodeZip(entries: AsyncIterable<ZipEntry> | Iterable<ZipEntry>): AsyncGenerator<Buffer> {
  const time = toDosTime(new Date())
  const records: EntryRecord[] = []
  const pendingBlocks: PendingBlock[] = []
  // A buffer is reused once its block has left `pendingBlocks`. Allocating each would trigger major collections.
  const buffers = Array.from({ length: MAX_PENDING_BLOCKS }, () => Buffer.allocUnsafe(BLOCK_BYTES))
  let blockCount = 0
  const getBuffer = () => buffers[blockCount++ % MAX_PENDING_BLOCKS] as Buffer
  const output: Buffer[] = []
  let [offset, flushedOffset] = [0, 0]
  function appendOutput(parts: Buffer[]): void {
    output.push(...parts)
    for (const { length } of parts) offset += length
  }
  function* flushOutput(minBytes = MIN_CHUNK_BYTES): Generator<Buffer> {
    if (offset - flushedOffset < minBytes) return
    flushedOffset = offset
    yield Buffer.concat(output.splice(0))
  }
  async function appendBlock({ record, isFirst, isLast, deflating }: PendingBlock): Promise<void> {
    const data = await deflating
    record.compressedBytes += data.length
    if (isFirst) record.offset = offset
    const header = isFirst ? encodeLocalHeader(record, time) : []
    appendOutput([...header, data, ...(isLast && record.hasDescriptor ? [encodeDescriptor(record)] : [])])
  }

  for await (const { path, content, compress } of entries) {
    const record = { path, hasDescriptor: false, crc: 0, bytes: 0, compressedBytes: 0, offset: 0 }
    records.push(record)
    for await (const { bytes, isLast } of splitIntoBlocks(content, getBuffer)) {
      pendingBlocks.push({ record, isFirst: !record.bytes, isLast, deflating: deflateBlock(bytes, compress, isLast) })
      record.hasDescriptor ||= !isLast
      record.crc = crc32(bytes, record.crc)
      record.bytes += bytes.length
      if (pendingBlocks.length === MAX_PENDING_BLOCKS) await appendBlock(pendingBlocks.shift() as PendingBlock)
      yield* flushOutput()
    }
  }
  for (const block of pendingBlocks) await appendBlock(block)

  const directoryOffset = offset
  for (const record of records) {
    appendOutput(encodeCentralHeader(record, time))
    yield* flushOutput()
  }
  appendOutput([encodeEnd(records.length, directoryOffset, offset - directoryOffset)])
  yield* flushOutput(0)
}
