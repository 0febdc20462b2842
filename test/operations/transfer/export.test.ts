import { randomBytes } from 'node:crypto'
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import * as fc from 'fast-check'
import MarkdownIt from 'markdown-it'
import { describe, expect, test } from 'vitest'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import { MANIFEST_NAME } from '../../../server/operations/transfer/manifest.ts'
import { formatMessage } from '../../../server/operations/transfer/markdown.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { computeSha256, extractZip, formatPlainLog, writeAttachment } from '../../support/zip.ts'

const importIntoNewHome = async (archive: Buffer) => {
  const api = await openApplication(createHome())
  return api.applyPlan(await api.post('/imports', archive))
}

describe('a ZIP', () => {
  test('has DSH’s layout, with subagents at any depth and every attachment, and without forks', async () => {
    const home = createHome()
    const [image, queuedImage] = [writeAttachment(home, 'image', 'pixels'), writeAttachment(home, 'image', 'queued')]
    const file = writeAttachment(home, 'file', 'notes', '笔记.txt')
    const missingImage = { type: 'image', attachment: { attachmentId: `sha256:${'0'.repeat(64)}` } }
    const parent = await home.addSession('parent', {
      version: 4,
      build: (log) =>
        log
          .appendTurn({ prompt: [image, image, missingImage] })
          .appendEvent('agent/inbox/spliced', { inserted: [{ content: [queuedImage] }] }),
    })
    const child = await home.addSession('child', {
      subagentOf: 'parent',
      build: (log) => log.appendTurn({ prompt: [file] }),
    })
    const grandchild = await home.addSession('grand/child', { subagentOf: 'child' })
    await home.addSession('fork', { forkOf: parent.log, version: 4 })
    const { post, request, application } = await openApplication(home)
    const events = []
    application.events.on('event', (event) => event.type === 'progress' && events.push(event))

    const { id, url, total } = await post('/exports', { ids: ['parent', 'child'], format: 'zip' })
    const response = await request(url, { headers: { authorization: '' } })
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="dsh-session-parent.zip"')
    const files = extractZip(Buffer.from(await response.arrayBuffer()))
    expect(Object.fromEntries(Object.entries(files).map(([name, data]) => [name, data.toString()]))).toEqual({
      'session.v4.jsonl': formatPlainLog(parent.log),
      'subagents/child/session.jsonl': formatPlainLog(child.log),
      'subagents/grand_child/session.jsonl': formatPlainLog(grandchild.log),
      [`media/sha256:${computeSha256('pixels')}.png`]: 'pixels',
      [`media/sha256:${computeSha256('queued')}.png`]: 'queued',
      [`files/${computeSha256('notes').slice(0, 2)}/${computeSha256('notes')}/笔记.txt`]: 'notes',
      [MANIFEST_NAME]: expect.any(String),
    })
    expect(events).toMatchObject([1, 2, 3].map((done) => ({ planId: id, done, total })))
    expect((await request(url)).status).toBe(404)
  })

  test('of several sessions has a directory for each, and reports those that have no log', async () => {
    const home = createHome()
    for (const id of ['a/b', 'a_b', 'A_B', 'a_b-2', 'trashed']) await home.addSession(id)
    await home.registerSession('dead')
    const { post, downloadExport, runAction } = await openApplication(home)
    await runAction('trash', ['trashed'])
    const ids = ['a/b', 'a_b', 'A_B', 'a_b-2', 'trashed', 'dead']
    expect(await post('/exports', { ids, format: 'zip' })).toMatchObject({
      name: 'dsh-sessions-5.zip',
      missing: ['dead'],
    })
    expect(Object.keys(extractZip(await downloadExport(ids, 'zip')))).toEqual([
      ...['a_b', 'a_b-2', 'A_B-3', 'a_b-2-2', 'trashed'].map((name) => `dsh-session-${name}/session.jsonl`),
      MANIFEST_NAME,
    ])
    await expect(downloadExport(['dead'], 'zip')).rejects.toMatchObject({ code: 'data-missing' })
    await expect(downloadExport(['other'], 'zip')).rejects.toMatchObject({ status: 404 })
  })

  test('of damaged or unusual sessions is importable, and keeps their original bytes', async () => {
    const home = createHome()
    const unusualIds = ['..', '会话 #1?', 'damaged', '__MACOSX', '._x', 'x'.repeat(255)]
    for (const id of unusualIds) await home.addSession(id, { subagentOf: id === '..' ? undefined : '..' })
    const torn = await home.addSession('torn')
    appendFileSync(torn.path, Buffer.from([0x28, 0xb5, 0x2f]))
    writeFileSync((await home.addSession('zeros')).path, Buffer.alloc(64))
    await home.addSession('retired', { sandboxMode: 'none' })
    await home.addSession('newer', { version: 9 })
    const singleFrameSession = await home.addSession('crowded')
    writeFileSync(
      singleFrameSession.path,
      await encodeLines([singleFrameSession.log.headerLine, ...singleFrameSession.log.lines], true),
    )
    cpSync((await home.addSession('twice')).directory, join(home.home.sessions, '--other--', 'twice'), {
      recursive: true,
    })
    const [corruptImage, dotFile] = [
      writeAttachment(home, 'image', 'rotten'),
      writeAttachment(home, 'file', 'clutter', '.DS_Store'),
    ]
    home.writeFile(
      `attachments/v1/objects/${computeSha256('rotten').slice(0, 2)}/${computeSha256('rotten')}`,
      'other bytes',
    )
    await home.addSession('attached', { build: (log) => log.appendTurn({ prompt: [corruptImage, dotFile] }) })
    await home.addSession('repetitive', { answer: 'a'.repeat(15e6) })
    const { downloadExport, listIds } = await openApplication(home)

    const archive = await downloadExport(await listIds(), 'zip')
    const files = extractZip(archive)
    expect(files['dsh-session-torn/damaged/torn/session.jsonl.zstd.original']).toEqual(readFileSync(torn.path))
    expect(files['dsh-session-zeros/damaged/zeros/session.jsonl.zstd.original']).toEqual(Buffer.alloc(64))
    expect(Object.keys(files).filter((name) => name.includes('damaged/twice/'))).toHaveLength(2)
    expect(files['dsh-session-newer/session.v9.jsonl'].toString()).toContain('Prompt of newer')
    expect(await importIntoNewHome(archive)).toEqual({
      ...Object.fromEntries(
        [...unusualIds, 'torn', 'crowded', 'twice', 'attached', 'repetitive'].map((id) => [id, 'done']),
      ),
      zeros: 'not-importable',
      retired: 'not-importable',
      newer: 'newer-format',
    })
    expect(await importIntoNewHome(await downloadExport(['zeros'], 'zip'))).toEqual({ zeros: 'not-importable' })
    expect((await (await openApplication(createHome())).post('/imports', archive)).attachments).toBe(1)
  })

  test('fails instead of ending early when a log is removed during the download', async () => {
    const home = createHome()
    await home.addSession('parent')
    const child = await home.addSession('child', { subagentOf: 'parent' })
    const { post, request } = await openApplication(home)
    const { url } = await post('/exports', { ids: ['parent'], format: 'zip' })
    rmSync(child.directory, { recursive: true })
    await expect((await request(url)).arrayBuffer()).rejects.toThrow('child was moved or deleted')
  })
})

test.runIf(existsSync('/proc/self/fd')).each(['zip', 'markdown'])(
  'a %s download respects backpressure, and cancelling it closes the log',
  async (format) => {
    const home = createHome()
    const { path } = await home.addSession('large', {
      build: (log) =>
        Array.from({ length: 200 }, () => log.appendTurn({ prompt: randomBytes(30_000).toString('hex') })),
    })
    const { post, request } = await openApplication(home)
    const isLogOpen = () =>
      readdirSync('/proc/self/fd').some(
        (fd) => existsSync(`/proc/self/fd/${fd}`) && readlinkSync(`/proc/self/fd/${fd}`) === path,
      )
    const reader = (await request((await post('/exports', { ids: ['large'], format })).url)).body.getReader()
    for (let receivedBytes = 0; receivedBytes < 100_000;) receivedBytes += (await reader.read()).value.length
    await setTimeout(1000)
    expect(isLogOpen()).toBe(true)
    await reader.cancel()
    await expect.poll(isLogOpen).toBe(false)
  },
)

describe('Markdown', () => {
  const renderers = [false, true].map((linkify) => new MarkdownIt({ html: true, linkify }))
  const ACTIVE_CONTENT_PATTERN = /<(img|script|b|iframe|!--)[ >]|href="javascript/

  test('has every part of the conversation, with its subagents', async () => {
    const home = createHome()
    const tools = [{ name: 'bash', args: { command: 'ls' }, result: '```\n<b>out', error: true }]
    const answer = '**Bold** `List<T>`\n\n```html\n<b>code</b>\n```'
    await home.addSession('parent', {
      title: '<b>Title</b>',
      build: (log) =>
        log.appendTurn({ prompt: '<script>x</script>\n```', steps: [{ reasoning: 'Hmm', text: answer, tools }] }),
    })
    await home.addSession('child', { subagentOf: 'parent' })
    const html = renderers[0].render(
      (await (await openApplication(home)).downloadExport(['parent'], 'markdown')).toString(),
    )
    for (const expectedHtml of [
      '<h1>&lt;b&gt;Title&lt;/b&gt;</h1>',
      '&lt;script&gt;x&lt;/script&gt;',
      '<strong>Bold</strong> <code>List&lt;T&gt;</code>',
      '<code class="language-html">&lt;b&gt;code&lt;/b&gt;',
      '<summary>Failed tool: bash</summary>',
      '```\n&lt;b&gt;out',
      'Hmm',
      'Subagent of: parent',
      'Answer of child',
    ])
      expect(html).toContain(expectedHtml)
    expect(html).not.toMatch(ACTIVE_CONTENT_PATTERN)
  })

  test('escapes log text so that it cannot become HTML, an image or another message', async () => {
    const tokens = [
      '<img src=x>',
      '<b>',
      '</details>',
      '<!-- ',
      '![a](x)',
      '![a]',
      '[a]',
      '[a](',
      '[a][',
      ']',
      ')',
      '(',
      '"',
    ]
    tokens.push('[a]: x', '](javascript:x)', '`', '`', '``', '```', '~~~', '\\', '\n', '\n\n', '\r', '\t', '    ', ' ')
    tokens.push('> ', '- ', '|', '\n-|-\n', '!', 'x', 'http://a.example/')
    const text = fc.array(fc.constantFrom(...tokens), { maxLength: 10 }).map((parts) => parts.join(''))
    const checkRendering = (firstText: string, secondText: string) => {
      const tool = { name: firstText, callId: '', result: { text: secondText, error: false } }
      const markdown = [
        { role: 'user', text: firstText, attachments: [{ type: 'file', name: secondText }] },
        { role: 'assistant', text: secondText, reasoning: firstText },
        { role: 'tool', text: firstText, tool },
        { role: 'context', text: secondText, source: firstText },
      ].map((message) => formatMessage({ index: 0, time: null, ...message }))
      for (const renderer of renderers) {
        const html = renderer.render(`${markdown.join('')}End`)
        expect(html).not.toMatch(ACTIVE_CONTENT_PATTERN)
        expect(html.split('</details>').length).toBe(html.split('<details>').length)
        expect(html).toMatch(/\n<p>End<\/p>\n$/)
      }
    }
    const examples = ['[a](`x) <img src=x> `', 'http://a.example/`x <img src=x> `', '[a](x "`") <b> `'].map(
      (example) => [example, ''],
    )
    await fc.assert(fc.property(text, text, checkRendering), { seed: 1, numRuns: 1000, examples })
  })
})
