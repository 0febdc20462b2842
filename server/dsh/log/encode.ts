import { promisify } from 'node:util'
import { constants, zstdCompress, zstdCompressSync } from 'node:zlib'

/** Up to this size, compressing takes less of the calling thread than a stream in the thread pool does. */
const MAX_SYNCHRONOUS_BYTES = 32 * 1024

/** Compresses `bytes` into one zstd frame with a checksum, as DSH does. */
export async function encodeFrame(bytes: Buffer): Promise<Buffer> {
  // With the size known, zstd allocates no more than the input needs.
  const options = { params: { [constants.ZSTD_c_checksumFlag]: 1 }, pledgedSrcSize: bytes.length }
  return bytes.length > MAX_SYNCHRONOUS_BYTES
    ? promisify(zstdCompress)(bytes, options)
    : zstdCompressSync(bytes, options)
}
