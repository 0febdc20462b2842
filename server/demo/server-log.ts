/** Generates long tool output, which accounts for most of the size of real sessions. */
import { randomBytes } from 'node:crypto'
import type { Turn } from './log-builder.ts'

const ROUTES = ['GET /health', 'POST /checkout', 'GET /orders', 'GET /invoices', 'POST /events']
const LINES_PER_PAGE = 800
/** The random bytes in each line's signature. They dominate the line's compressed size. */
const SIGNATURE_BYTES = 66
const COMPRESSED_LINE_BYTES = 78

function generateLogPage(lineCount: number): string {
  const randomBuffer = randomBytes(lineCount * SIGNATURE_BYTES)
  return Array.from({ length: lineCount }, (_, lineIndex) => {
    const offset = lineIndex * SIGNATURE_BYTES
    const signature = randomBuffer.toString('base64', offset, offset + SIGNATURE_BYTES)
    return `${ROUTES[randomBuffer.readUInt8(offset) % ROUTES.length]} 200 ${randomBuffer.readUInt8(offset + 1)}ms sig=${signature}`
  }).join('\n')
}

/** Returns a turn that adds about `kilobytes` kB to a compressed log. */
export function createServerLogTurn(kilobytes: number, isChinese: boolean): Turn {
  const totalLineCount = Math.ceil((kilobytes * 1000) / COMPRESSED_LINE_BYTES)
  const tools = Array.from({ length: Math.ceil(totalLineCount / LINES_PER_PAGE) }, (_, index) => {
    const firstLineIndex = index * LINES_PER_PAGE
    const lineCount = Math.min(LINES_PER_PAGE, totalLineCount - firstLineIndex)
    return {
      name: 'read',
      args: { file_path: 'logs/staging.log', offset: firstLineIndex + 1, limit: lineCount },
      result: generateLogPage(lineCount),
    }
  })
  const [prompt, text] = isChinese
    ? ['再看一遍预发环境的日志，确认没有报错。', `看完了，${totalLineCount} 个请求全部成功。`]
    : [
        'Go through the staging log and make sure that nothing fails.',
        `All ${totalLineCount} requests in it succeeded.`,
      ]
  return { prompt, steps: [{ tools }, { text }] }
}
