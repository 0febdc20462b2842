import { randomBytes } from 'node:crypto'
import { readFileSync, truncateSync, writeFileSync } from 'node:fs'
import MarkdownIt from 'markdown-it'
import { expect, onTestFinished, test } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { MANIFEST_NAME } from '../../../server/operations/transfer/manifest.ts'
import { createHome, listIssueCodes, openApplication } from '../../support/application.ts'
import { readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { startServer } from '../../support/server.ts'
import { computeSha256, extractZip, formatPlainLog } from '../../support/zip.ts'

const GAP_MARKER = '**Content is missing or may be wrong here.**'

async function exportSession({ post, request, get }, id: string, format: string) {
  const exportTicket = await post('/exports', { ids: [id], format })
  const content = Buffer.from(await (await request(exportTicket.url)).arrayBuffer())
  return { content, outcome: await get(`/exports/${exportTicket.id}`) }
}

test.each([true, false])('Markdown has a marker at the position of each gap (compressed: %s)', async (compressed) => {
  const home = createHome()
  const { path, log } = await home.addSession('a', {
    compressed,
    build: (log) => ['two', 'three', 'four', 'five'].map((word) => log.appendTurn({ prompt: `turn-${word}` })),
  })
  const parts = await Promise.all([log.headerLine, ...log.lines].map((line) => encodeLines([line], compressed)))
  for (const word of ['two', 'four']) {
    const part = parts[log.lines.findIndex((line) => line.includes(`turn-${word}`)) + 1]
    part[part.length - 2] ^= 1
  }
  writeFileSync(path, Buffer.concat(parts))
  const api = await openApplication(home)
  const { content, outcome } = await exportSession(api, 'a', 'markdown')
  const sequence = String(content)
    .replaceAll(GAP_MARKER, 'turn-gap')
    .match(/Answer of a|turn-\w+/g)
  expect(sequence).toEqual(['Answer of a', 'turn-gap', 'turn-three', 'turn-gap', 'turn-five'])
  expect(outcome).toMatchObject({ state: 'finished', gaps: 2, bytes: content.length })

  const { post } = await openApplication(createHome())
  const archive = (await exportSession(api, 'a', 'zip')).content
  const plan = await post('/imports', archive)
  expect((await post(`/plans/${plan.id}/apply`)).results).toEqual([{ id: 'a', outcome: 'done', needsRepair: true }])
})

test('one flipped bit in a frame over 16 MiB is flagged on the row, in both exports and at import', async () => {
  const home = createHome()
  const { path, log } = await home.addSession('a')
  for (let turn = 0; turn < 9; turn++) log.appendTurn({ prompt: 'x'.repeat(2 ** 21) })
  log.appendTurn({ prompt: 'flip' })
  const body = await encodeLines(log.lines, true, Number.POSITIVE_INFINITY)
  const header = await encodeLines([log.headerLine], true)
  writeFileSync(path, Buffer.concat([header, body]))
  const api = await openApplication(home)
  expect(listIssueCodes(await api.findRow('a'))).toEqual([])

  // The frame has one changed bit and the original checksum. It still decodes, so only the checksum detects the damage.
  const flippedLines = log.lines.map((line) => line.replace('flip', 'glip'))
  const flippedBody = await encodeLines(flippedLines, true, Number.POSITIVE_INFINITY)
  writeFileSync(path, Buffer.concat([header, flippedBody.subarray(0, -4), body.subarray(-4)]))
  await api.syncCatalog()
  expect(listIssueCodes(await api.findRow('a'))).toEqual(['corrupt'])
  expect(String((await exportSession(api, 'a', 'markdown')).content).slice(-400)).toMatch(/glip.*may be wrong here/s)
  const { content, outcome } = await exportSession(api, 'a', 'zip')
  expect([extractZip(content)['damaged/a/session.jsonl.zstd.original'], outcome.gaps]).toEqual([readFileSync(path), 1])
  expect((await (await openApplication(createHome())).post('/imports', content)).sessions).toMatchObject([
    { hasOriginal: true },
  ])
})

test('a line over 64 MiB round-trips byte for byte, and DSH opens the import', async () => {
  const source = createHome()
  const { log } = await source.addSession('a', { version: 3, answer: 'x'.repeat(65 * 2 ** 20) })
  const { content, outcome } = await exportSession(await openApplication(source), 'a', 'zip')
  expect(outcome.gaps).toBe(0)
  expect(computeSha256(extractZip(content)['session.v3.jsonl'])).toBe(computeSha256(formatPlainLog(log)))
  const target = createHome()
  const { post, applyPlan } = await openApplication(target)
  expect(await applyPlan(await post('/imports', content))).toEqual({ a: 'done' })
  expect(await readEventsWithDsh(target, 'a')).toHaveLength(log.lines.length)
})

test.each(['markdown', 'zip'])(
  'a %s download fails if a chosen session is deleted, and can be cancelled',
  async (format) => {
    const home = createHome()
    await home.addSession('first', {
      build: (log) =>
        Array.from({ length: 600 }, () => log.appendTurn({ prompt: randomBytes(30_000).toString('hex') })),
    })
    await home.addSession('second')
    const server = await startServer(['--home', home.home.root])
    onTestFinished(server.stop)
    const { id, url } = await server.post('/exports', { ids: ['first', 'second'], format })
    const response = await server.request(url)
    await server.runAction('delete', ['second'])
    await expect(response.arrayBuffer()).rejects.toThrow('terminated')
    const message = 'The session second was moved or deleted during the export'
    expect(await server.get(`/exports/${id}`)).toEqual({
      state: 'failed',
      message,
      messageCode: 'export.session-removed',
      params: { id: 'second' },
    })

    const cancelledExport = await server.post('/exports', { ids: ['first'], format })
    await (await server.request(cancelledExport.url)).body.cancel()
    expect(await server.get(`/exports/${cancelledExport.id}`)).toEqual({ state: 'cancelled' })

    const pausedExport = await server.post('/exports', { all: true, format })
    const pausedResponse = await server.request(pausedExport.url)
    expect(await server.sendJson('DELETE', `/exports/${pausedExport.id}`)).toEqual({ state: 'cancelled' })
    await expect(pausedResponse.arrayBuffer()).rejects.toThrow('terminated')
    expect(server.output.stderr).not.toContain('AbortError')
  },
)

test.each([
  '__init__',
  'a*b*c',
  'C:\\new\\_x',
  '[warn]: x',
  '1. one',
  'two  spaces\n  indented',
  '<b>&amp;',
  'Plain, 中文。',
])('Markdown preserves the prompt %j verbatim', async (prompt) => {
  const home = createHome()
  await home.addSession('a', { prompt, title: 'Title' })
  const renderer = new MarkdownIt({ html: true })
  const markdown = String(await (await openApplication(home)).downloadExport(['a'], 'markdown'))
  expect(markdown).toContain(prompt)
  expect(renderer.render(markdown)).toContain(`>${renderer.utils.escapeHtml(prompt)}`)
})

test('a ZIP export counts a missing attachment and a log truncated during the export as gaps', async () => {
  const home = createHome()
  const image = { type: 'image', attachment: { attachmentId: `sha256:${'0'.repeat(64)}` } }
  const { path } = await home.addSession('a', {
    build: (log) => log.appendTurn({ prompt: [image] }).appendTurn({ prompt: 'Last' }),
  })
  const { post, request, get } = await openApplication(home)
  const { id, url } = await post('/exports', { ids: ['a'], format: 'zip' })
  truncateSync(path, readFileSync(path).length - 9)
  const files = extractZip(Buffer.from(await (await request(url)).arrayBuffer()))
  expect([Object.keys(files), await get(`/exports/${id}`)]).toEqual([
    ['session.jsonl', 'damaged/a/session.jsonl.zstd.original', MANIFEST_NAME],
    {
      state: 'finished',
      gaps: 2,
      bytes: expect.any(Number),
      omitted: ['damaged', 'attachment'].map((kind) => ({ kind, count: 1, ids: ['a'] })),
    },
  ])
})
