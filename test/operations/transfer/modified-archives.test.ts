import { describe, expect, test } from 'vitest'
import { LogBuilder } from '../../../server/demo/log-builder.ts'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { importDshPackage, readEventsWithDsh } from '../../support/dsh-libraries.ts'
import { computeSha256, createZip, extractZip, formatPlainLog, writeAttachment } from '../../support/zip.ts'

const buildLog = (header = {}, prompt: string | object[] = 'Quince') =>
  new LogBuilder({ version: 0, id: 'a', createdAt: 1, cwd: '/p', ...header }).appendTurn({
    prompt,
    steps: [{ text: 'Yes' }],
  })
const LOG = formatPlainLog(buildLog())
/** `季度` in GBK. */
const GBK_BYTES = Buffer.from([0xbc, 0xbe, 0xb6, 0xc8])

/** Replaces every occurrence of `placeholder` with `bytes`. Both must have the same length. */
function replaceBytes(content: Buffer | string, placeholder: string, bytes: Buffer) {
  return Buffer.from(
    Buffer.from(content).toString('latin1').replaceAll(placeholder, bytes.toString('latin1')),
    'latin1',
  )
}

async function importArchive(archive: Buffer) {
  const home = createHome()
  const api = await openApplication(home)
  const plan = await api.post('/imports', archive)
  return { home, api, plan, outcomes: await api.applyPlan(plan) }
}

test('files outside the export layout are listed as ignored', async () => {
  const fileDirectory = `files/${computeSha256('x').slice(0, 2)}/${computeSha256('x')}`
  const extraNames = ['notes.txt', 'subagents/b/说明.md', 'session.jsonl.zstd', `${fileDirectory}/added.txt`]
  const files = { 'session.jsonl': LOG, [`${fileDirectory}/x.txt`]: 'x', '.DS_Store': 'y' }
  const { plan, outcomes } = await importArchive(
    createZip({ ...files, ...Object.fromEntries(extraNames.map((name) => [name, 'y'])) }),
  )
  expect([plan.ignored, plan.attachments, outcomes]).toEqual([extraNames, 1, { a: 'done' }])
})

test.each([
  ['UTF-8 without its flag, as zip -r writes it', Buffer.from('季度报告')],
  ['GBK', Buffer.concat([GBK_BYTES, GBK_BYTES])],
  ['Shift JIS with a backslash byte', Buffer.from([0x95, 0x5c, 0x8e, 0x86])],
])('an attachment whose entry name is %s takes its name from the log', async (_name, nameBytes) => {
  const directory = `files/${computeSha256('figures').slice(0, 2)}/${computeSha256('figures')}`
  const log = buildLog({ version: 3 }, [writeAttachment(createHome(), 'file', 'figures', '季度报告.pdf')])
  const placeholder = '@'.repeat(nameBytes.length)
  const archive = createZip({ 'session.v3.jsonl': formatPlainLog(log), [`${directory}/${placeholder}.pdf`]: 'figures' })
  const { home } = await importArchive(replaceBytes(archive, placeholder, nameBytes))
  const attachmentPaths = Object.keys(home.readFiles()).filter((path) => path.includes(directory))
  expect(attachmentPaths).toEqual([`attachments/v1/${directory}/季度报告.pdf`])
})

describe.each([0, 3])('DSH 0.1.5 opens an imported log of format %i', (version) => {
  test.each([
    ['as exported', (text) => text],
    ['with a trailing blank line', (text) => `${text}\n`],
    ['with blank lines throughout', (text) => `\n${text.replaceAll('\n', '\n \t\n')}  `],
    ['as Notepad saves it', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`],
    ['without its last newline', (text) => text.trimEnd()],
  ])('%s', async (_name, editText) => {
    const text = editText(formatPlainLog(buildLog({ version })))
    const { home, outcomes } = await importArchive(
      createZip({ [version ? 'session.v3.jsonl' : 'session.jsonl']: text }),
    )
    expect(outcomes).toEqual({ a: 'done' })
    const events = await readEventsWithDsh(home, 'a')
    expect(events.find(({ type }) => type === 'user/message').data.content[0].text).toBe('Quince')
    expect(events.at(-1).type).toBe('turn/end')
  })
})

test('DSH 0.2.0’s validator accepts an imported log of format 4', async () => {
  const { api } = await importArchive(
    createZip({ 'session.v4.jsonl': `${formatPlainLog(buildLog({ version: 4 }))}\n` }),
  )
  const logText = String(extractZip(await api.downloadExport(['a'], 'zip'))['session.v4.jsonl'])
  const [header, ...events] = logText
    .slice(0, -1)
    .split('\n')
    .map((line) => JSON.parse(line))
  const { validateStoredEvents } = await importDshPackage('0.2.0-validator', 'dsh-session-persistence')
  const { foldSurface } = await importDshPackage('0.2.0-validator', 'dsh-session')
  validateStoredEvents(header, events)
  expect(foldSurface(events).nodes).toHaveLength(2)
})

test.each([
  ['a line that is not an event', LOG.replace('{"type":"step/end"', 'note to self\n{"type":"step/end"')],
  ['a line removed', LOG.replace(/^.*step\/start.*\n/m, '')],
  ['a truncated last line', LOG.slice(0, -9)],
])('a log with %s is imported as needing a repair, after which DSH opens it', async (_name, text) => {
  const { home, api, plan } = await importArchive(createZip({ 'session.jsonl': text }))
  expect(plan.sessions).toMatchObject([{ needsRepair: true }])
  expect((await api.post(`/plans/${plan.id}/apply`)).results).toMatchObject([{ outcome: 'done', needsRepair: true }])
  expect(await api.runAction('repair', ['a'], { dshVersion: '0.1.5' })).toEqual({ a: 'done' })
  expect(JSON.stringify(await readEventsWithDsh(home, 'a'))).toContain('Quince')
})

test.each([
  ['GBK', replaceBytes(formatPlainLog(buildLog({}, '@@@@')), '@@@@', GBK_BYTES)],
  ['UTF-16', Buffer.from(`\ufeff${LOG}`, 'utf16le')],
])('a log saved as %s is refused with the cause, and the others are imported', async (_name, content) => {
  await expect(importArchive(createZip({ 'session.jsonl': content }))).rejects.toMatchObject({
    status: 422,
    message: expect.stringContaining('"session.jsonl" in the archive is not UTF-8 text'),
  })
  const { outcomes } = await importArchive(
    createZip({ 'a/session.jsonl': content, 'b/session.jsonl': formatPlainLog(buildLog({ id: 'b' })) }),
  )
  expect(Object.values(outcomes)).toEqual(['done', 'not-utf8'])
})

test('a delete removes the staged copy of a pending import plan', async () => {
  const home = createHome()
  await home.addSession('plain', { compressed: false })
  const { post, applyPlan, runAction } = await openApplication(home)
  const archive = createZip({ 'session.jsonl': LOG })
  const unappliedPlan = await post('/imports', archive)
  await applyPlan(await post('/imports', archive))
  expect([await runAction('delete', ['a']), findFilesContaining(home, 'Quince')]).toEqual([{ a: 'done' }, []])
  await expect(applyPlan(unappliedPlan)).rejects.toMatchObject({ code: 'no-plan' })
})

test('shutdown removes the staging files of pending import plans', async () => {
  const home = createHome()
  await home.addSession('plain', { compressed: false })
  const { post, close } = await openApplication(home)
  await post('/imports', createZip({ 'session.jsonl': LOG }))
  await close()
  expect(findFilesContaining(home, 'Quince')).toEqual([])
})
