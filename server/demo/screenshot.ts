/** The sample's one attachment: a bar chart whose last bar overflows, drawn as a PNG. */
import { createHash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { crc32, deflateSync } from 'node:zlib'
import type { Home } from '../dsh/home.ts'

const WIDTH = 360
const HEIGHT = 200
const BAR_HEIGHTS = [70, 95, 85, 120, 140, HEIGHT]
const PALETTE = Buffer.from('f6f7f9' + 'd9dce3' + '4f6bed' + 'e5484d', 'hex')

function getColorIndex(x: number, y: number): number {
  const slotWidth = WIDTH / BAR_HEIGHTS.length
  const barHeight = BAR_HEIGHTS[Math.floor(x / slotWidth)] ?? 0
  const height = HEIGHT - 20 - y
  if (Math.abs((x % slotWidth) - slotWidth / 2) < 18 && height > 0 && height <= barHeight)
    return barHeight === HEIGHT ? 3 : 2
  return height % 40 === 0 ? 1 : 0
}

function encodeUint32(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

function encodePngChunk(type: string, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat([Buffer.from(type), ...parts])
  return Buffer.concat([encodeUint32(body.length - type.length), body, encodeUint32(crc32(body))])
}

/** Writes the PNG to `home.attachments`, and returns the content block that references it. */
export async function writeScreenshot(home: Home): Promise<object> {
  // Each scanline starts with its filter type, which is 0 (none).
  const scanlines = Buffer.alloc((WIDTH + 1) * HEIGHT)
  for (let y = 0; y < HEIGHT; y++)
    for (let x = 0; x < WIDTH; x++) scanlines[y * (WIDTH + 1) + 1 + x] = getColorIndex(x, y)
  const png = Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    encodePngChunk('IHDR', encodeUint32(WIDTH), encodeUint32(HEIGHT), Buffer.from([8, 3, 0, 0, 0])),
    encodePngChunk('PLTE', PALETTE),
    encodePngChunk('IDAT', deflateSync(scanlines)),
    encodePngChunk('IEND'),
  ])
  const hash = createHash('sha256').update(png).digest('hex')
  const directory = join(home.attachments, 'objects', hash.slice(0, 2))
  await mkdir(directory, { recursive: true })
  await writeFile(join(directory, hash), png)
  const image = { mediaType: 'image/png', bytes: png.length, width: WIDTH, height: HEIGHT, name: 'sales-chart.png' }
  return { type: 'image', attachment: { attachmentId: `sha256:${hash}`, ...image } }
}
