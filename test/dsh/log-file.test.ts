import { readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { zstdDecompressSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { scanFrame } from '../../server/dsh/log/frames.ts'
import { writeLogFile } from '../../server/dsh/log-file.ts'
import { FileWindow } from '../../server/filesystem/file-window.ts'
import { setFilesystemHooks } from '../faults/support/intercept.mjs'
import { createHome } from '../support/application.ts'

const HEADER = '{"type":"session"}\n'
const createLine = (length: number) => `${JSON.stringify('界'.repeat(length))}\n`
const CONTENT = Buffer.from(HEADER + createLine(100).repeat(1000) + createLine(100_000) + createLine(1))
const CHECKSUM_FLAG = 0b100

const createPath = () => join(createHome().temporaryDirectory, 'log')

function readFrames(path: string): Buffer[] {
  const file = new FileWindow(path)
  onTestFinished(() => file.close())
  const frames: Buffer[] = []
  for (let offset = 0; offset < file.size; offset += frames.at(-1).length)
    frames.push(Buffer.from(file.readRange(offset, scanFrame(file, offset).end)))
  return frames
}

test('a compressed log has the header alone in its first frame, then checksummed frames of whole lines', async () => {
  const path = createPath()
  await writeLogFile(path, CONTENT, true)
  const frames = readFrames(path)
  const decodedFrames = frames.map((frame) => zstdDecompressSync(frame))
  expect(Buffer.concat(decodedFrames).equals(CONTENT)).toBe(true)
  expect(String(decodedFrames[0])).toBe(HEADER)
  expect(frames.every((frame) => frame[4] & CHECKSUM_FLAG)).toBe(true)
  expect(decodedFrames.every((frame) => String(frame).endsWith('\n'))).toBe(true)
  // Only the frame that ends in the long line exceeds 64 KiB.
  expect(decodedFrames.map(({ length }) => Math.floor(length / 1024))).toEqual([0, 64, 64, 64, 64, 332, 0])
})

test('a plain log is exactly the content, also if that is a view into a larger buffer', async () => {
  const path = createPath()
  await writeLogFile(path, new Uint8Array(Buffer.concat([Buffer.from('x'), CONTENT])).subarray(1), false)
  expect(readFileSync(path).equals(CONTENT)).toBe(true)
})

test.each([true, false])('a short write is detected by the read-back, with compression %s', async (compressed) => {
  const path = createPath()
  setFilesystemHooks({ after: () => truncateSync(path, readFileSync(path).length - 1) })
  const write = writeLogFile(path, CONTENT, compressed).finally(() => setFilesystemHooks())
  await expect(write).rejects.toMatchObject({ failure: { code: 'replacement.mismatch' } })
})
