import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

/** Random access to a file through a sliding buffer. `size` is read once, on open, so later appends are ignored. */
export class FileWindow {
  readonly size: number
  readonly #fd: number
  #buffer = Buffer.alloc(0)
  #bufferOffset = 0
  /** The minimum size of the next read. Grows eightfold with each read, up to 256 KiB. */
  #readAheadBytes: number

  /** `readAheadBytes` is the size of the first read. The default is sized for a log header. */
  constructor(path: string, readAheadBytes = 4096) {
    this.#readAheadBytes = readAheadBytes
    this.#fd = openSync(path, 'r')
    this.size = fstatSync(this.#fd).size
  }

  #loadRange(start: number, end: number): void {
    if (start >= this.#bufferOffset && end <= this.#bufferOffset + this.#buffer.length) return
    // Allocates a new buffer, because slices of the previous one may still be in use by the decoder.
    const buffer = Buffer.allocUnsafe(Math.min(Math.max(end - start, this.#readAheadBytes), this.size - start))
    buffer.fill(0, readSync(this.#fd, buffer, 0, buffer.length, start))
    this.#buffer = buffer
    this.#bufferOffset = start
    this.#readAheadBytes = Math.min(this.#readAheadBytes * 8, 256 * 1024)
  }

  /** Returns the bytes in [`start`, `end`), truncated at the end of the file. */
  readRange(start: number, end: number): Buffer {
    const clampedEnd = Math.min(end, this.size)
    if (start >= clampedEnd) return Buffer.alloc(0)
    this.#loadRange(start, clampedEnd)
    return this.#buffer.subarray(start - this.#bufferOffset, clampedEnd - this.#bufferOffset)
  }

  /** Reads a little-endian unsigned integer. `position + byteCount` must not exceed `size`. */
  readUint(position: number, byteCount: number): number {
    this.#loadRange(position, position + byteCount)
    return this.#buffer.readUIntLE(position - this.#bufferOffset, byteCount)
  }

  close(): void {
    closeSync(this.#fd)
  }
}
