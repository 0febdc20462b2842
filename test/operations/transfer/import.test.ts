import { existsSync, readdirSync, readFileSync, statfsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { zipSync } from 'fflate'
import { expect, onTestFinished, test } from 'vitest'
import { LogBuilder } from '../../../server/demo/log-builder.ts'
import { ZIP_LIMITS } from '../../../server/operations/transfer/zip-reader.ts'
import { createHome, findFilesContaining, listIssueCodes, openApplication } from '../../support/application.ts'
import { computeSha256, createZip, extractContent, formatPlainLog, writeAttachment } from '../../support/zip.ts'

const buildLogText = (header = {}) =>
  formatPlainLog(
    new LogBuilder({ version: 0, id: 'a', createdAt: 1, cwd: '/p', ...header }).appendTurn({ prompt: 'Quince' }),
  )
const LOG = buildLogText()
const listStagingFiles = ({ home }) =>
  existsSync(join(home.attic, 'incoming')) ? readdirSync(join(home.attic, 'incoming')) : []

test.each([true, false])('an export is imported intact after a delete (compressed: %s)', async (compressed) => {
  const home = createHome()
  const blocks = [writeAttachment(home, 'image', 'pixels'), writeAttachment(home, 'file', 'notes', 'notes.txt')]
  await home.addSession('other', { compressed })
  await home.addSession('parent', {
    title: 'The parent',
    compressed,
    build: (log) => log.appendTurn({ prompt: blocks }),
  })
  await home.addSession('child', { subagentOf: 'parent', compressed })
  const { downloadExport, runAction, post, applyPlan, listSessions, get, searchSessions, syncCatalog } =
    await openApplication(home)
  const archive = await downloadExport(['parent'], 'zip')
  await runAction('delete', ['parent'])
  const before = home.readFiles()

  const plan = await post('/imports', archive)
  expect(plan).toMatchObject({ included: ['parent', 'child'], attachments: 2, sessions: [{ title: 'The parent' }, {}] })
  expect(home.readFiles()).toEqual(before)
  expect(await applyPlan(plan)).toEqual({ parent: 'done', child: 'done' })
  await syncCatalog()
  expect((await listSessions()).flatMap(listIssueCodes)).toEqual([])
  expect(extractContent(await downloadExport(['parent'], 'zip'))).toEqual(extractContent(archive))
  expect(home.readRegistry().tables.workspaces['workspace-1'].sessionIds).toEqual(['parent', 'other'])
  expect(await searchSessions('Answer child')).toMatchObject([{ sessionId: 'child' }])
  expect((await get('/history')).items[0]).toMatchObject({ action: 'import', counts: { done: 2 } })
  expect(listStagingFiles(home)).toEqual([])
})

test('attachments are stored as DSH stores them', async () => {
  const [imageDigest, fileDigest] = [computeSha256('pixels'), computeSha256('notes')]
  const namedPath = `files/${fileDigest.slice(0, 2)}/${fileDigest}/notes.txt`
  const home = createHome()
  const { post, applyPlan, request } = await openApplication(home)
  await applyPlan(
    await post(
      '/imports',
      createZip({ 'session.jsonl': LOG, [`media/sha256_${imageDigest}.png`]: 'pixels', [namedPath]: 'notes' }),
    ),
  )
  expect(await (await request(`/api/image?id=sha256:${imageDigest}&type=image/png`)).text()).toBe('pixels')
  expect(readFileSync(join(home.home.attachments, 'file-objects', fileDigest.slice(0, 2), fileDigest), 'utf8')).toBe(
    'notes',
  )
  expect(statSync(join(home.home.attachments, namedPath)).nlink).toBe(2)
})

test('no session is overwritten, including one created after planning', async () => {
  const home = createHome()
  for (const id of ['live', 'trashed']) await home.addSession(id)
  await home.registerSession('dead')
  const { post, applyPlan, runAction } = await openApplication(home)
  await runAction('trash', ['trashed'])
  const ids = ['live', 'trashed', 'dead', 'late']
  const plan = await post(
    '/imports',
    createZip(Object.fromEntries(ids.map((id) => [`${id}/session.jsonl`, buildLogText({ id })]))),
  )
  await home.addSession('late')
  const { 'storages/workspace.json': _, ...before } = home.readFiles()
  expect(await applyPlan(plan)).toEqual({ live: 'id-taken', trashed: 'in-trash', dead: 'done', late: 'id-taken' })
  expect(home.readFiles()).toMatchObject(before)
})

test('a plan stages no skipped session, and cancelling it removes its staging files', async () => {
  const home = createHome()
  await home.addSession('a', { compressed: false })
  const { post, sendJson } = await openApplication(home)
  await post('/imports', createZip({ 'session.jsonl': LOG }))
  expect(findFilesContaining(home, 'Quince')).toEqual([])
  const { id } = await post('/imports', createZip({ 'session.jsonl': buildLogText({ id: 'b' }) }))
  expect(findFilesContaining(home, 'Quince')).toHaveLength(1)
  await sendJson('DELETE', `/plans/${id}`)
  await expect.poll(() => listStagingFiles(home)).toEqual([])
})

test('an archive that was extracted, edited and repacked is imported', async () => {
  const { post, applyPlan, findRow, get, syncCatalog } = await openApplication(createHome())
  const editedLog = `\ufeff${LOG.trimEnd().replaceAll('\n', '\r\n')}`
  const files = { 'x/': '', 'x\\session.jsonl': editedLog, '__MACOSX/x/._session.jsonl': 'x', 'x/.DS_Store': 'x' }
  expect(await applyPlan(await post('/imports', createZip(files)))).toEqual({ a: 'done' })
  await syncCatalog()
  expect(listIssueCodes(await findRow('a'))).toEqual([])
  expect((await get('/sessions/a/messages')).items).toMatchObject([{ text: 'Quince' }])
})

/** Overwrites the 32-bit field at `offset` in the last central directory header of `archive`. */
function patchCentralHeader(archive: Buffer, offset: number, value: number) {
  archive.writeUInt32LE(value, archive.lastIndexOf('PK\x01\x02') + offset)
  return archive
}
const createSingleEntryZip = (content: string | Buffer, name = 'session.jsonl') => createZip({ [name]: content })
const createZipWithExtraEntry = (name: string, content = 'x') => createZip({ 'session.jsonl': LOG, [name]: content })

test.each([
  ['no body', Buffer.alloc(0), 'not a ZIP'],
  ['non-ZIP content', Buffer.from(LOG), 'not a ZIP'],
  ['a truncated ZIP', createSingleEntryZip(LOG).subarray(0, 200), 'not a ZIP'],
  ['no entries', createZip({}), 'no session log'],
  ['a name with path traversal', createZipWithExtraEntry('../session.jsonl'), 'leads out of the archive'],
  ['a name with Windows path traversal', createZipWithExtraEntry('..\\session.jsonl'), 'leads out of the archive'],
  ['an absolute name', createZipWithExtraEntry('/session.jsonl'), 'leads out of the archive'],
  ['only a compressed log', createSingleEntryZip(LOG, 'session.jsonl.zstd'), 'no session log'],
  [
    'a symlink',
    Buffer.from(zipSync({ 'session.jsonl': [Buffer.from('x'), { os: 3, attrs: 0o120777 << 16 }] })),
    'is a link',
  ],
  ['encryption', patchCentralHeader(createSingleEntryZip(LOG), 8, 0x80001), 'is encrypted'],
  ['another compression method', patchCentralHeader(createSingleEntryZip(LOG), 8, 14 << 16), 'other than Deflate'],
  ['a wrong checksum', patchCentralHeader(createSingleEntryZip(LOG), 16, 1), 'is damaged'],
  ['a size that is too small', patchCentralHeader(createSingleEntryZip(LOG), 24, 10), 'is damaged'],
  ['an excessive compression ratio', patchCentralHeader(createSingleEntryZip(LOG), 24, 2e9), 'would grow'],
  [
    'an image with a mismatched digest',
    createZipWithExtraEntry(`media/sha256:${computeSha256('y')}.png`),
    'does not match the digest',
  ],
  ['an empty log', createSingleEntryZip(''), 'is empty'],
  ['no header', createSingleEntryZip(LOG.slice(LOG.indexOf('\n') + 1)), 'does not start with a session header'],
  ['an empty id', createSingleEntryZip(buildLogText({ id: '' })), 'does not start with a session header'],
  ['a long id', createSingleEntryZip(buildLogText({ id: '字'.repeat(60) })), 'id is too long'],
  ['an empty cwd', createSingleEntryZip(buildLogText({ cwd: '' })), 'cwd is not a path'],
  ['a null cwd', createSingleEntryZip(buildLogText({ cwd: null })), 'cwd is not a path'],
  ['an out-of-range createdAt', createSingleEntryZip(buildLogText({ createdAt: 9e15 })), 'out of range'],
  ['a retired field', createSingleEntryZip(buildLogText({ approvalPolicy: 'ask' })), 'retired field'],
  ['no depth', createSingleEntryZip(LOG.replace(',"delegationDepth":0', '')), 'no delegationDepth'],
  ['a long header', createSingleEntryZip(buildLogText({ cwd: 'x'.repeat(70_000) })), 'longer than 64 KiB'],
  [
    'a format version that differs from the file name',
    createSingleEntryZip(LOG, 'session.v4.jsonl'),
    'named for format 4 but holds format 0',
  ],
  ['a duplicate session id', createZipWithExtraEntry('subagents/a/session.jsonl', LOG), 'repeats the session a'],
])('%s is refused with a specific message, and leaves no files', async (_, archive, message) => {
  const home = createHome()
  const { post } = await openApplication(home)
  const expectedError = { status: 422, code: 'bad-archive', message: expect.stringContaining(message) }
  await expect(post('/imports', archive)).rejects.toMatchObject(expectedError)
  expect([home.readFiles(), listStagingFiles(home)]).toEqual([{}, []])
})

test('entries that each pass the ratio, and together do not, are refused before any is unpacked', async () => {
  const archive = createZip(
    Object.fromEntries(Array.from({ length: 11 }, (_, index) => [`${index}/session.jsonl`, ''])),
  )
  for (let offset = archive.indexOf('PK\x01\x02'); offset >= 0; offset = archive.indexOf('PK\x01\x02', offset + 1))
    archive.writeUInt32LE(10e6, offset + 24)
  const { post } = await openApplication(createHome())
  await expect(post('/imports', archive)).rejects.toMatchObject({ status: 422, messageCode: 'import.archive-ratio' })
})

test('an upload that is larger than the free disk space is refused before it is read', async () => {
  const home = createHome()
  const { bavail, bsize } = statfsSync(home.home.root)
  const defaultLimits = { ...ZIP_LIMITS }
  onTestFinished(() => void Object.assign(ZIP_LIMITS, defaultLimits))
  ZIP_LIMITS.archive = Number.POSITIVE_INFINITY
  const headers = { 'content-length': String(2 * bavail * bsize) }
  const response = await (await openApplication(home)).request('/api/imports', { method: 'POST', body: 'x', headers })
  expect([response.status, (await response.json()).error.messageCode]).toEqual([507, 'import.no-space'])
})

test('an aborted upload leaves no staging files', async () => {
  const home = createHome()
  const body = new ReadableStream({
    start: (stream) => stream.enqueue(createSingleEntryZip(LOG)),
    pull: (stream) => stream.error(Object.assign(new Error('aborted'), { code: 'ECONNRESET' })),
  })
  const response = await (await openApplication(home)).request('/api/imports', { method: 'POST', body, duplex: 'half' })
  expect([response.status, listStagingFiles(home)]).toEqual([400, []])
})

test.each(['archive', 'unpacked', 'entries'])('ZIP_LIMITS.%s is enforced at its boundary', async (limit) => {
  const home = createHome()
  const { post } = await openApplication(home)
  const defaultLimits = { ...ZIP_LIMITS }
  onTestFinished(() => void Object.assign(ZIP_LIMITS, defaultLimits))
  const archive = createSingleEntryZip(LOG)
  ZIP_LIMITS[limit] = { archive: archive.length, unpacked: LOG.length, entries: 1 }[limit] - 1
  await expect(post('/imports', archive)).rejects.toMatchObject({ status: 413, code: 'too-large' })
  expect(listStagingFiles(home)).toEqual([])
  ZIP_LIMITS[limit]++
  expect((await post('/imports', archive)).included).toEqual(['a'])
})

test('a mutated archive is either refused or imported without a fatal finding', async () => {
  const home = createHome()
  const { post, applyPlan, get, runAction } = await openApplication(home)
  const childLog = buildLogText({ id: 'b', origin: 'subagent', parentSession: 'a' })
  const files = {
    'session.jsonl': LOG,
    'subagents/b/session.jsonl': childLog,
    [`media/sha256:${computeSha256('x')}.png`]: 'x',
  }
  const mtime = new Date(2020, 0)
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 1, 8, 0x22, 0x2f, 0x7f, 0xff)), {
    minLength: 1,
    maxLength: 4,
  })
  const createMutationArbitrary = (original: Buffer) =>
    edits.map((changes) => {
      const bytes = Buffer.from(original)
      for (const [offset, value] of changes) bytes[offset % bytes.length] = value
      return bytes
    })
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.string({ unit: 'binary' }),
    fc.constantFrom('', '..', '/', -1),
  )
  const headerFields = fc.dictionary(fc.constantFrom('id', 'cwd', 'createdAt', 'origin', 'parentSession'), values, {
    maxKeys: 2,
  })
  const archives = fc.oneof(
    createMutationArbitrary(createZip(files, { mtime })),
    createMutationArbitrary(createZip(files, { mtime, level: 0 })),
    createMutationArbitrary(Buffer.from(LOG)).map((log) => createSingleEntryZip(log)),
    headerFields.map((fields) => createSingleEntryZip(buildLogText(fields))),
  )
  const countOpenDescriptors = () => (existsSync('/proc/self/fd') ? readdirSync('/proc/self/fd').length : 0)
  const initialDescriptorCount = countOpenDescriptors()
  const checkImport = async (archive: Buffer) => {
    const plan = await post('/imports', archive).catch(
      (error) => void expect([413, 422], error.message).toContain(error.status),
    )
    if (plan) {
      await applyPlan(plan)
      expect((await get('/health')).findings.filter(({ fatal }) => fatal)).toEqual([])
      await runAction('delete', plan.included)
    }
    expect([readdirSync(home.home.sessions), listStagingFiles(home)]).toEqual([[], []])
  }
  await fc.assert(fc.property(archives, checkImport), { seed: 1, numRuns: 100 })
  await expect.poll(countOpenDescriptors).toBeLessThanOrEqual(initialDescriptorCount)
})
