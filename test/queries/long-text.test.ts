import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { splitText } from '../../server/model/text-chunks.ts'
import { TranscriptReader } from '../../server/queries/transcript-reader.ts'
import { createHome, openApplication } from '../support/application.ts'
import { startServer } from '../support/server.ts'

const getHighlightedText = ({ snippet, marks }) => marks.map(([from, to]) => snippet.slice(from, to))

test('a prompt of 20 million Chinese characters is indexed, searched to its end and deleted', async () => {
  const home = createHome()
  await home.addSession('huge', { prompt: `${'文'.repeat(2e7)}结尾` })
  const server = await startServer(['--home', home.home.root])
  onTestFinished(server.stop)
  await server.get('/ready')
  expect((await server.findRow('huge')).issues).toEqual([])
  expect((await server.searchSessions('结尾')).map(getHighlightedText)).toEqual([['结尾']])
  expect([await server.runAction('delete', ['huge']), server.output.stderr]).toEqual([{ huge: 'done' }, ''])
}, 180_000)

test.each([
  ['hexadecimal digits', 'deadbeef'.repeat(10 * 2 ** 17)],
  ['combining marks', `a${'\u0301'.repeat(5e6)}`],
  ['emoji', '😀'.repeat(2e6)],
])('a word after megabytes of %s is matched and highlighted', async (_name, filler) => {
  const home = createHome()
  await home.addSession('long', { prompt: `${filler} needle` })
  await home.addSession('short', { prompt: 'a needle' })
  expect((await (await openApplication(home)).searchSessions('needle')).map(getHighlightedText)).toEqual([
    ['needle'],
    ['needle'],
  ])
})

test('a read error empties only that session’s snippet', async () => {
  const home = createHome()
  for (const id of ['broken', 'good']) await home.addSession(id, { prompt: 'needle' })
  const { searchSessions } = await openApplication(home)
  const { getStore } = TranscriptReader.prototype
  vi.spyOn(console, 'error').mockImplementation(() => {})
  vi.spyOn(TranscriptReader.prototype, 'getStore').mockImplementation(function (entry) {
    if (entry.id === 'broken') throw new RangeError('injected')
    return getStore.call(this, entry)
  })
  onTestFinished(() => vi.restoreAllMocks())
  const snippets = Object.fromEntries(
    (await searchSessions('needle')).map(({ sessionId, snippet }) => [sessionId, snippet]),
  )
  expect(snippets).toEqual({ broken: '', good: 'needle' })
})

test('chunks are bounded and well formed, and any phrase is contained in one of them', async () => {
  const PHRASE = ' lock timeout 超时 '
  const filler = fc.constantFrom('word ', 'x', '文', '😀', '𠀀', 'unlock ')
  const checkChunks = (fillerText: string, prefixLength: number) => {
    const text = fillerText.repeat(Math.ceil(prefixLength / fillerText.length)) + PHRASE + fillerText.repeat(40_000)
    const chunks = [...splitText(text)]
    for (const { chunk, offset } of chunks) {
      expect([chunk.length <= 32_768, chunk.isWellFormed(), text.startsWith(chunk, offset)]).toEqual([true, true, true])
      if (fillerText === 'unlock ') expect(chunk).toMatch(/^ ?(unlock|lock timeout|timeout|超|时| )/)
    }
    expect(chunks.some(({ chunk }) => chunk.includes(PHRASE))).toBe(true)
    expect(chunks.at(-1).offset + chunks.at(-1).chunk.length).toBe(text.length)
  }
  await fc.assert(fc.property(filler, fc.integer({ min: 31_500, max: 32_800 }), checkChunks), { seed: 1, numRuns: 100 })
})
