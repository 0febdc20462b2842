/** Writes a log file as DSH does: one checksummed zstd frame per flush. */
import { closeSync, openSync, writeFileSync } from 'node:fs'
import { constants, zstdCompressSync } from 'node:zlib'

const WRITE_BUFFER_BYTES = 2 ** 20

export class FrameWriter {
  /** Total size of the flushed frames, including those still buffered. */
  compressedBytes = 0
  readonly #fd: number
  #pendingLines = ''
  #pendingFrames: Buffer[] = []
  #writtenBytes = 0

  constructor(path: string) {
    this.#fd = openSync(path, 'w', 0o600)
  }

  appendLine(json: string) {
    this.#pendingLines += `${json}\n`
  }

  flush() {
    if (!this.#pendingLines) return
    // The default `chunkSize` would allocate 16 KiB for every frame, however small.
    const chunkSize = Math.max(512, this.#pendingLines.length >> 1)
    const frame = zstdCompressSync(this.#pendingLines, { chunkSize, params: { [constants.ZSTD_c_checksumFlag]: 1 } })
    this.#pendingLines = ''
    this.#pendingFrames.push(frame)
    this.compressedBytes += frame.length
    if (this.compressedBytes - this.#writtenBytes > WRITE_BUFFER_BYTES) this.#writeFrames()
  }

  close() {
    this.flush()
    this.#writeFrames()
    closeSync(this.#fd)
  }

  #writeFrames() {
    writeFileSync(this.#fd, Buffer.concat(this.#pendingFrames.splice(0)))
    this.#writtenBytes = this.compressedBytes
  }
}
