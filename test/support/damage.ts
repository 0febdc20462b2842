/** Damage cases for a home with the sessions `good` and `bad`, each with the finding code that Health must report. */
import { appendFileSync, cpSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeLog } from '../../server/demo/home-builder.ts'
import { encodeLines, LogBuilder } from '../../server/demo/log-builder.ts'
import type { TestHome } from './home.ts'

type AddedSession = Awaited<ReturnType<TestHome['addSession']>>
type DamageCase = [name: string, code: string, applyDamage: (home: TestHome, bad: AddedSession) => unknown]

export async function buildDamagedHome(home: TestHome, applyDamage: DamageCase[2]) {
  await home.addSession('good', { archived: true })
  await applyDamage(home, await home.addSession('bad'))
}

const replaceLogBytes =
  (bytes: Buffer | string) =>
  (_, { path }) =>
    writeFileSync(path, bytes)
const overrideHeader =
  (fields: object) =>
  async (_, { path, log }) =>
    writeFileSync(
      path,
      await encodeLines([JSON.stringify({ ...JSON.parse(log.headerLine), ...fields }), ...log.lines], true, 1),
    )
const editRegistryText =
  (edit: (text: string) => string | Buffer) =>
  ({ home }) =>
    writeFileSync(home.registry, edit(readFileSync(home.registry, 'utf8')))
const editRegistry = (edit: (document, workspace) => unknown) =>
  editRegistryText((text) => {
    const document = JSON.parse(text)
    edit(document, document.tables.workspaces['workspace-1'])
    return JSON.stringify(document)
  })
const addSecondWorkspace = (fields: object, isInOrder = true) =>
  editRegistry(({ global, tables }, firstWorkspace) => {
    tables.workspaces.second = { ...firstWorkspace, path: '/second', sessionIds: [], ...fields }
    if (isInOrder) global.workspaceIds.push('second')
  })
const writeStorageUnit = (name: string, version: number, sessions: object) => (home) =>
  home.writeFile(`storages/${name}.json`, { unit: { name, version }, global: null, tables: { sessions } })
const copyToProjectDirectory = (home: TestHome, sessionDirectory: string, projectDirectoryName: string) =>
  cpSync(sessionDirectory, join(home.home.sessions, projectDirectoryName, 'bad'), { recursive: true })

export const FATAL_DAMAGE: DamageCase[] = [
  [
    'one id in two projects',
    'duplicate',
    ({ home }, { log }) => writeLog(home, new LogBuilder({ ...log.header, cwd: '/other' })),
  ],
  ['a log in another directory', 'misplaced', (_, { directory }) => renameSync(directory, `${directory}-renamed`)],
  [
    'a copy in a hidden directory',
    'misplaced',
    (home, { directory }) => copyToProjectDirectory(home, directory, '.trash'),
  ],
  [
    'a plain log',
    'wrong-encoding',
    ({ home }, { log, path }) => writeLog(home, log, { compressed: false }).then(() => rmSync(path)),
  ],
  [
    'a plain log beside the compressed one',
    'wrong-encoding',
    ({ home }, { log }) => writeLog(home, log, { compressed: false }),
  ],
  ['a stray log', 'stray-log', (_, { path, directory }) => cpSync(path, `${directory}.jsonl.zstd`)],
  ['an empty stray log', 'stray-log', (_, { directory }) => writeFileSync(`${directory}.jsonl`, '')],
  ['a log of 64 zero bytes', 'unreadable', replaceLogBytes(Buffer.alloc(64))],
  ['a log of four other bytes', 'unreadable', replaceLogBytes('null')],
  ['an empty id', 'unreadable', overrideHeader({ id: '' })],
  [
    'a header frame that also holds events',
    'crowded-header',
    async (_, { path, log }) => writeFileSync(path, await encodeLines([log.headerLine, ...log.lines], true)),
  ],
  ['a retired header field', 'invalid-header', overrideHeader({ sandboxMode: 'none' })],
  ['a null cwd', 'invalid-header', overrideHeader({ cwd: null })],
  ['a truncated registry', 'registry', editRegistryText((text) => text.slice(0, -40))],
  ['a registry with a byte order mark', 'registry', editRegistryText((text) => `\ufeff${text}`)],
  ['a registry in UTF-16', 'registry', editRegistryText((text) => Buffer.from(`\ufeff${text}`, 'utf16le'))],
  ['a registry of another unit', 'registry', editRegistry(({ unit }) => (unit.name = 'other'))],
  ['a registry of another version', 'registry-newer', editRegistry(({ unit }) => (unit.version = 3))],
  ['a field of the wrong type', 'registry', editRegistry(({ global }) => (global.archivedSessionIds = 'good'))],
  ['a workspace twice in the order', 'registry', editRegistry(({ global }) => global.workspaceIds.push('workspace-1'))],
  ['an unknown workspace in the order', 'registry', editRegistry(({ global }) => global.workspaceIds.push('unknown'))],
  ['a workspace missing from the order', 'registry', addSecondWorkspace({}, false)],
  ['two workspaces with one path', 'registry', (home) => addSecondWorkspace({ path: home.projectDirectory })(home)],
  ['a session in two workspaces', 'registry', addSecondWorkspace({ sessionIds: ['bad'] })],
  ['a session twice in one workspace', 'registry', editRegistry((_, { sessionIds }) => sessionIds.push('bad'))],
  [
    'an unfinished change of a listed workspace',
    'registry',
    editRegistry(({ global }) => (global.pendingMutation = { operation: 'delete', workspaceId: 'workspace-1' })),
  ],
  ['a truncated cache', 'cache-unreadable', (home) => home.writeFile('storages/session_projcache.json', '{"unit":')],
  ['a cache of another version', 'cache-unreadable', writeStorageUnit('session_projcache', 2, {})],
  [
    'a cache with a bad row',
    'cache-unreadable',
    writeStorageUnit('session_projcache', 3, { bad: { identity: { createdAt: 1 }, rows: { title: { val: 'x' } } } }),
  ],
  ['truncated feedback', 'feedback-unreadable', (home) => home.writeFile('storages/message_feedback.json', '')],
  ['feedback with a bad row', 'feedback-unreadable', writeStorageUnit('message_feedback', 0, { bad: { items: [] } })],
]

/** DSH 0.1.0 does not compare the header's format version with the one in the file name. */
export const FATAL_DAMAGE_AFTER_0_1_0: DamageCase[] = [
  ['a header of another format than the name', 'version-mismatch', overrideHeader({ version: 3, isSeeded: false })],
]

export const NONFATAL_DAMAGE: DamageCase[] = [
  ['an empty log', 'unreadable', replaceLogBytes('')],
  ['a truncated header', 'unreadable', (_, { path }) => writeFileSync(path, readFileSync(path).subarray(0, 20))],
  ['a first line that is not a header', 'unreadable', overrideHeader({ type: 'other' })],
  ['a header with no depth', 'invalid-header', overrideHeader({ delegationDepth: undefined })],
  [
    'a header with no depth, a retired field and another cwd',
    'invalid-header',
    overrideHeader({ delegationDepth: undefined, sandboxMode: 'none', cwd: '/other' }),
  ],
  ['a torn tail', 'torn', (_, { path }) => appendFileSync(path, Buffer.alloc(64))],
  [
    'an empty log under a second project',
    'unreadable',
    (home, { log }) => home.writeFile(`sessions/--other--/${log.header.id}/session.jsonl.zstd`, ''),
  ],
  [
    'a link to a log elsewhere',
    'unreadable',
    (home, { path, log }) => {
      const targetPath = join(home.createDirectory('elsewhere'), log.header.id)
      renameSync(path, targetPath)
      symlinkSync(targetPath, path)
    },
  ],
  ['a record with no log', 'dead-records', (_, { path }) => rmSync(path)],
]
