import { randomUUID } from 'node:crypto'
import { chmodSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { resolveHome } from '../../../server/dsh/home.ts'
import { IdMatcher } from '../../../server/dsh/metadata/id-matcher.ts'
import { findFilesMentioning } from '../../../server/dsh/metadata/id-search.ts'
import { createHome } from '../../support/application.ts'

const UUID = '3f2b8c1e-9d4a-4e6b-8a7c-f1e2d3c4b5a6'
const IDS = ['session-1', `session-${UUID}`, '会话 "1"']

test.each([
  ['session-1', true],
  ['{"sessionId":"session-1"}', true],
  ['见session-1。', true],
  [String.raw`"first line\nsession-1"`, true],
  ['https%3A%2F%2Fhost%2Fsession-1', true],
  ['chat_session-1_messages', true],
  ['会话 "1"', true],
  [JSON.stringify('会话 "1"'), true],
  [encodeURIComponent('会话 "1"'), true],
  // SQLite stores adjacent columns with no delimiter.
  [`usersession-${UUID}a message`, true],
  ['', false],
  ['session-12', false],
  ['subsession-1', false],
  [`${'x'.repeat(200)}session-1 ${'x'.repeat(200)}`, false],
  [`session-0${UUID.slice(1)}`, false],
])('%j mentions an id: %s, for every chunk size', async (content, expected) => {
  const matcher = new IdMatcher(IDS)
  expect(matcher.matchesText(content)).toBe(expected)
  for (const padding of ['', ' '.repeat(150)]) {
    const bytes = Buffer.from(padding + content + padding)
    for (let chunkSize = 1; chunkSize <= 160; chunkSize++) {
      const chunkCount = Math.ceil(bytes.length / chunkSize)
      const chunks = Array.from({ length: chunkCount }, (_, index) =>
        bytes.subarray(index * chunkSize, (index + 1) * chunkSize),
      )
      expect(await matcher.matchesStream(Readable.from(chunks)), `chunks of ${chunkSize} bytes`).toBe(expected)
    }
  }
})

test('files are found by name, directory and content at any depth, except those that deletion cleans up', async () => {
  const home = createHome()
  await home.addSession('session-1')
  const mention = { sessionId: 'session-1' }
  const expectedFiles = {
    [`.${UUID}.tmp`]: { unit: { name: 'chat' }, mention },
    'chat.json': mention,
    'chat/deep/er/session-1.json': '',
    'chat/session-1/messages.bin': '',
    'chat/workspace.json': mention,
    'chat/~4F1A~8BDD~0020~00221~0022.json': '',
    'large.log': `${'x'.repeat(65_530)} session-1`,
  }
  const excludedFiles = {
    [`.${randomUUID()}.tmp`]: { unit: { name: 'workspace' }, mention },
    'chat/session-12.json': { sessionId: 'session-12' },
    'message_feedback.json': mention,
    'session_projcache.json': mention,
    'session_projcache/sessions/session-1.json.bak.1': mention,
    'sessions.sqlite': mention,
    'sessions.sqlite-wal': mention,
    '../outside.json': mention,
  }
  for (const [path, content] of Object.entries({ ...expectedFiles, ...excludedFiles }))
    home.writeFile(join('storages', path), content)
  const homeWithStore = resolveHome(home.home.root, { store: join(home.home.storages, 'sessions.sqlite') })
  expect(await findFilesMentioning(homeWithStore, IDS)).toEqual(
    Object.keys(expectedFiles).map((path) => join('storages', path)),
  )
})

test.skipIf(process.platform === 'win32')('symlinks are not followed', async () => {
  const home = createHome()
  await home.addSession('session-1')
  const target = home.writeFile('outside/session-1.json', 'session-1')
  symlinkSync(target, join(home.home.storages, 'file-link'))
  symlinkSync(dirname(target), join(home.home.storages, 'directory-link'))
  expect(await findFilesMentioning(home.home, IDS)).toEqual([])
})

test.runIf(process.getuid?.() > 0)('a file that cannot be read is included', async () => {
  const home = createHome()
  chmodSync(home.writeFile('storages/private.json', ''), 0)
  expect(await findFilesMentioning(home.home, IDS)).toEqual([join('storages', 'private.json')])
})

test('a home without a storages directory has no matching files', async () => {
  expect(await findFilesMentioning(createHome().home, IDS)).toEqual([])
})

test.each([
  ['generated', () => `session-${randomUUID()}`],
  ['numbered', (index) => `chat-${index}`],
])('one of 13,000 %s ids is found among 13,000 others', async (_kind, createId) => {
  const home = createHome()
  const ids = Array.from({ length: 26_000 }, (_, index) => createId(index))
  home.writeFile('storages/others.json', ids.slice(13_000))
  home.writeFile('storages/found.json', [...ids.slice(13_000), ids[12_999]])
  expect(await findFilesMentioning(home.home, ids.slice(0, 13_000))).toEqual([join('storages', 'found.json')])
})
