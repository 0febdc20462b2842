/** Compares the verdicts on configuration files with those of DSH 0.1.0's own loaders, and checks each edit. */
import { chmodSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { getInstallDirectory } from '../../../e2e/support/dsh-install.ts'
import { listConfigFaults } from '../../../server/dsh/config/config-faults.ts'
import { installBridge } from '../../../server/dsh/runtime/bridge-install.ts'
import type { DshRelease } from '../../../server/model/diagnosis.ts'
import { createHome } from '../../support/application.ts'
import {
  buildManifest,
  CREDENTIALS,
  PATCH,
  PLUGIN_SOURCE,
  recordDshVersion,
  SETTINGS,
  WEB_BUNDLES,
  WEB_MANIFEST,
  WEB_PATCH,
  writeConfigFiles,
} from '../../support/config-damage.ts'
import { importDshBoot } from '../../support/dsh-libraries.ts'

const anchor = realpathSync(join(getInstallDirectory('0.1.0'), 'node_modules/@deepseek-ai/dsh/package.json'))
const importDsh = (name: string) => import(pathToFileURL(createRequire(anchor).resolve(`@deepseek-ai/${name}`)).href)
const [{ loadOptionalPatches, loadProfile }, settingsFile, { parseCredentialsDocument }] = await Promise.all([
  importDshBoot(),
  importDsh('dsh-settings-file'),
  importDsh('dsh-credentials-local'),
])

const DSH_LOADERS = {
  [PATCH]: (path) => loadOptionalPatches('dsh', path),
  [SETTINGS]: (path) =>
    settingsFile.default.prototype.parse.call({ spec: { format: 'yaml' } }, readFileSync(path, 'utf8')),
  [CREDENTIALS]: (path) => parseCredentialsDocument(readFileSync(path, 'utf8'), path),
  [WEB_MANIFEST]: (path) => loadProfile('dsh', 'web', anchor, join(path, '../../..')),
}

function isLoadedByDsh(file: string, path: string): boolean {
  try {
    DSH_LOADERS[file](path)
    return true
  } catch {
    return false
  }
}

const listFaults = (home, value: DshRelease) => listConfigFaults(home, { value, source: 'user' })

function findFaults(files: Record<string, unknown>, release: DshRelease = '0.1.0') {
  const home = createHome()
  writeConfigFiles(home, files)
  return listFaults(home.home, release)
}

const toUtf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')
const [ROW_A, ROW_B] = ['- id: a # Mine\n  disabled: true\n', '- id: b\n  config:\n    key: !!js process.env.KEY\n']
const [SECTION_A, SECTION_B] = ['a: # Mine\n  key: 1\n', 'b:\n  key: two\n']
const KEY = 'API_KEY: SECRET\n'
const MANIFEST = buildManifest()

/** Each is a name and a content. If DSH rejects it, they are followed by the line, and by the content after the fix. */
const VARIANTS: Record<string, [string, string | Buffer, number?, string?][]> = {
  [PATCH]: [
    ['an empty list', '[]'],
    ['rows', ROW_A + ROW_B],
    ['a BOM and CRLF', `\uFEFF${ROW_A.replaceAll('\n', '\r\n')}`],
    ['a comment in GBK', Buffer.from(`# \xD6\xD0\n${ROW_A}`, 'latin1')],
    ['an under-indented flow value', '- id: a\n  config: {\nkey: 1\n}\n'],
    ['no content', '', 1, '[]\n'],
    ['only comments', '# One\r\n# Two', 1, '# One\r\n# Two\r\n[]\r\n'],
    ['null', 'null\n', 1, '# null\n[]\n'],
    ['only zero bytes', Buffer.alloc(64), 1, '[]\n'],
    ['a zero-filled tail', `${ROW_A}\0\0\0`, 3, ROW_A],
    ['zero bytes in a row', `${ROW_A}- id: c\n  con\0\0\n${ROW_B}`, 4, `${ROW_A}# - id: c\n#   con\n${ROW_B}`],
    ['UTF-16', toUtf16(`# 日志\n${ROW_A}`), 1, `# 日志\n${ROW_A}`],
    ['big-endian UTF-16', toUtf16(ROW_A).swap16(), 1, ROW_A],
    ['a truncated row', `${ROW_A}- id: c\n  name: "SECRET`, 4, `${ROW_A}# - id: c\n#   name: "SECRET`],
    ['an unclosed quote', `- id: "SECRET\n${ROW_A}`, 1, `# - id: "SECRET\n${ROW_A}`],
    ['rows after the template', `# Template\n[]\n${ROW_A}`, 3, `# Template\n# []\n${ROW_A}`],
    ['a duplicate key', `- id: c\n  id: SECRET\n${ROW_A}`, 2, `# - id: c\n#   id: SECRET\n${ROW_A}`],
    ['an unknown tag', `${ROW_A}- id: !env SECRET\n`, 3, `${ROW_A}# - id: !env SECRET\n`],
    ['an alias without an anchor', `- id: *SECRET\n${ROW_A}`, 1, `# - id: *SECRET\n${ROW_A}`],
    ['two documents', `${ROW_A}---\n${ROW_B}`, 3, `${ROW_A}# ---\n${ROW_B}`],
    ['a first row that is indented', ` - id: c\n${ROW_A}${ROW_B}`, 2, `#  - id: c\n${ROW_A}${ROW_B}`],
    ['a row that is text', `${ROW_A}- SECRET\n${ROW_B}`, 3, `${ROW_A}# - SECRET\n${ROW_B}`],
    ['a stray line', `${ROW_A}SECRET: 1\n${ROW_B}`, 3, `${ROW_A}# SECRET: 1\n${ROW_B}`],
    ['a mapping', 'insert:\n  - id: SECRET\n', 1, '# insert:\n#   - id: SECRET\n[]\n'],
    [
      'one damaged entry of two',
      '- insert:\n  - name: @SECRET\n  - name: cordis:include\n',
      2,
      '- insert:\n#   - name: @SECRET\n  - name: cordis:include\n',
    ],
  ],
  [SETTINGS]: [
    ['no content', ''],
    ['only comments', '# One\n'],
    ['a BOM and CRLF', `\uFEFF${SECTION_A.replaceAll('\n', '\r\n')}`],
    ['a !!js tag', 'a: !!js SECRET\n'],
    ['only zero bytes', Buffer.alloc(64), 1, ''],
    ['a zero-filled tail', `${SECTION_A}\0\0`, 3, SECTION_A],
    ['UTF-16', toUtf16(SECTION_A + SECTION_B), 1, SECTION_A + SECTION_B],
    ['a list', '- SECRET\n', 1, '# - SECRET\n'],
    ['text', '\nSECRET\n', 2, '\n# SECRET\n'],
    ['a truncated value', `${SECTION_A}  other: "SECRET`, 3, `${SECTION_A}#   other: "SECRET`],
    ['an unclosed quote', 'a:\n  b: "SECRET\n  c: 1\n  d: 2\n', 2, 'a:\n#   b: "SECRET\n  c: 1\n  d: 2\n'],
    ['an over-indented key', 'a:\n  b: 1\n  c: 2\n   d: 3\n', 3, 'a:\n  b: 1\n  c: 2\n#    d: 3\n'],
    ['a truncated section', `${SECTION_A}c:\n  key: [SECRET`, 4, `${SECTION_A}# c:\n#   key: [SECRET`],
    ['a duplicate key', `${SECTION_A}  key: SECRET\n${SECTION_B}`, 3, `${SECTION_A}#   key: SECRET\n${SECTION_B}`],
    ['a duplicate section', `${SECTION_B}b:\n  key: SECRET\n`, 3, `${SECTION_B}# b:\n#   key: SECRET\n`],
    ['sections after an empty mapping', `{}\n${SECTION_A}`, 2, `# {}\n${SECTION_A}`],
    ['a tab', `${SECTION_A}\tother: SECRET\n${SECTION_B}`, 3, `${SECTION_A}# \tother: SECRET\n${SECTION_B}`],
    ['an alias without an anchor', `${SECTION_A}c: *SECRET\n`, 3, `${SECTION_A}# c: *SECRET\n`],
  ],
  [CREDENTIALS]: [
    ['no content', ''],
    ['a key, a BOM and CRLF', '\uFEFFAPI_KEY: SECRET\r\n'],
    ['a truncated value', `${KEY}OTHER: "SECRET`, 2],
    ['a duplicate key', KEY + KEY, 2],
    ['a bare key', 'SECRET\n', 1],
    ['an empty value', `${KEY}OTHER:\n`, 2],
    ['a number', `${KEY}OTHER: 123\n`, 2],
    ['an invalid name', `${KEY}sk-SECRET: value\n`, 2],
    ['an alias without an anchor', `${KEY}OTHER: *SECRET\n`, 2],
    ['UTF-16', toUtf16(KEY), 1],
    ['only zero bytes', Buffer.alloc(64), 1],
  ],
  [WEB_MANIFEST]: [
    ['CRLF', MANIFEST.replaceAll('\n', '\r\n')],
    ['a duplicate key', MANIFEST.replace('{', '{"name": "other",')],
    ['no content', '', 1, MANIFEST],
    ['only zero bytes', Buffer.alloc(64), 1, MANIFEST],
    ['a BOM', `\uFEFF${MANIFEST}`, 1, MANIFEST],
    ['UTF-16', toUtf16(MANIFEST), 1, MANIFEST],
    ['a list', '[]', 1, MANIFEST],
    ['a trailing comma', MANIFEST.replace('app"', 'app",'), 10, MANIFEST],
    ['a truncated bundle', MANIFEST.slice(0, MANIFEST.indexOf('-app')), 9, MANIFEST],
    ['bundles that are not a list', buildManifest('text'), 7, MANIFEST],
    ['a bundle that is not installed', buildManifest([...WEB_BUNDLES, 'missing']), 10, MANIFEST],
  ],
}

describe.each(Object.keys(VARIANTS))('%s', (file) => {
  test.each(VARIANTS[file])('with %s has DSH’s verdict', (_name, content, expectedLine, expectedContent) => {
    const home = createHome()
    writeConfigFiles(home, { [file]: content })
    const path = join(home.home.root, file)
    const faults = listFaults(home.home, '0.1.0')
    expect(isLoadedByDsh(file, path)).toBe(expectedLine === undefined)
    expect(faults).toMatchObject(expectedLine ? [{ file: path, line: expectedLine, isFatal: true }] : [])
    expect(JSON.stringify(faults.map(({ cause, edit }) => [cause, edit?.changes]))).not.toContain('SECRET')
    const edit = faults[0]?.edit
    expect(edit?.content.toString()).toBe(expectedContent)
    if (!edit) return
    expect(edit.changes).not.toEqual([])
    writeFileSync(path, edit.content)
    expect([isLoadedByDsh(file, path), listFaults(home.home, '0.1.0')]).toEqual([true, []])
  })
})

test.each([
  [
    PATCH,
    `# Top\n${ROW_A}- id: c\n  config: {list: [1, "two"], text: &t 'x'}\n- id: d\n  config: |\n    text\n${ROW_B}`,
  ],
  [SETTINGS, `# Top\n${SECTION_A}c:\n  list:\n    - {id: "one"}\n    - two\n  text: |\n    text\n${SECTION_B}`],
  [CREDENTIALS, `${KEY}OTHER: "two"\nTHIRD: three\n`],
])('a mutated %s has DSH’s verdict, and loads after its edit', async (file, valid) => {
  const home = createHome()
  const insertion = fc.constantFrom(
    '',
    '\0',
    '\t',
    '\n',
    '\r',
    ' ',
    '---\n',
    '...\n',
    '\n[]\n',
    ...'"\'[]{}:-#*&!|%@?,~\x01',
  )
  const mutation = fc.tuple(fc.nat(valid.length), fc.constantFrom(0, 0, 1, 5, 1000), insertion)
  let runCount = 0
  await fc.assert(
    fc.property(fc.array(mutation, { minLength: 1, maxLength: 3 }), (mutations) => {
      const content = mutations.reduce(
        (text, [at, count, added]) => text.slice(0, at) + added + text.slice(at + count),
        valid,
      )
      // Another directory each time, since two writes of one file can have the same timestamp.
      const directory = `run-${runCount++}`
      writeConfigFiles(home, { [join(directory, file)]: content })
      const root = join(home.home.root, directory)
      const [fault] = listFaults({ ...home.home, root }, '0.1.0')
      expect(fault === undefined).toBe(isLoadedByDsh(file, join(root, file)))
      if (!fault || file === CREDENTIALS) return
      writeFileSync(fault.file, fault.edit.content)
      expect(isLoadedByDsh(file, fault.file)).toBe(true)
    }),
    { seed: 12, numRuns: 120 },
  )
})

test('an edit keeps bytes that are not UTF-8', () => {
  const [{ edit }] = findFaults({ [PATCH]: Buffer.from('\xEF\xBB\xBF# \xD6\xD0\n- text\n', 'latin1') })
  expect(edit.content.toString('latin1')).toBe('\xEF\xBB\xBF# \xD6\xD0\n# - text\n[]\n')
})

test('a rewritten manifest regains the installed plugins from the lockfile', () => {
  const [{ edit }] = findFaults({
    [WEB_MANIFEST]: '',
    'profiles/web/pnpm-lock.yaml': 'importers:\n  .:\n    dependencies:\n      mine: {specifier: ^1.0.0}\n',
    'profiles/web/node_modules/mine/package.json': { dsh: { bundle: { patch: PATCH } } },
    'profiles/web/node_modules/mine/cordis.patch.yml': '[]',
  })
  expect(edit.content.toString()).toBe(buildManifest([...WEB_BUNDLES, 'mine'], { mine: '^1.0.0' }))
})

describe('an inserted entry', () => {
  const GOOD = '  - id: good\n    name: ./plugin.mjs\n'
  const findEntryFaults = (patch: string, release?: DshRelease) =>
    findFaults({ [WEB_PATCH]: patch, 'profiles/web/plugin.mjs': PLUGIN_SOURCE }, release)

  test.each([
    ['a relative path', '{name: ./missing.mjs}', 'plugin-missing'],
    ['an absolute path', '{name: /missing/plugin.mjs}', 'plugin-missing'],
    ['a file: URL', '{name: "file:///missing/a%20b.mjs?v=1"}', 'plugin-missing'],
    ['a directory', '{name: ../web}', 'plugin-missing'],
    ['a package', '{name: "@scope/missing/subpath"}', 'plugin-missing'],
    [
      'its group’s only entry',
      '{name: "cordis:group", group: true, config: [{name: ./missing.mjs}]}',
      'plugin-missing',
    ],
    ['no name', '{id: other}', 'patch-invalid'],
    ['a repeated id', '{id: good, name: ./plugin.mjs, disabled: true}', 'patch-invalid'],
    ['a group without a list', '{name: "cordis:group", group: true}', 'patch-invalid'],
  ])('with %s stops releases before 0.2.0, and only it is commented out', (_name, entry, code) => {
    const patch = `- insert:\n${GOOD}  - ${entry}\n${ROW_A}`
    const faults = findEntryFaults(patch)
    expect(faults).toMatchObject([{ code, line: 4, isFatal: true, profiles: ['web'] }])
    expect(faults[0].edit.content.toString()).toBe(`- insert:\n${GOOD}#   - ${entry}\n${ROW_A}`)
    expect(findEntryFaults(patch, '0.1.5')).toMatchObject([{ isFatal: true }])
    expect(findEntryFaults(patch, '0.2.0').filter(({ isFatal }) => isFatal)).toEqual([])
  })

  test.each([
    ['the only row', '- insert:\n  - name: ./missing.mjs\n', '# - insert:\n#   - name: ./missing.mjs\n[]\n'],
    ['an `insert` that is a mapping', `- insert: {name: x}\n${ROW_A}`, `# - insert: {name: x}\n${ROW_A}`],
    ['in a flow list', '[{insert: [{name: ./missing.mjs}]}, {id: 日志}]', '[{id: 日志}]'],
    [
      'the anchor of another row',
      '- insert: [{name: ./missing.mjs, config: &c {}}]\n- {id: a, config: *c}\n',
      undefined,
    ],
  ])('that is %s has the smallest valid edit, if any', (_name, patch, expectedContent) => {
    expect(findEntryFaults(patch).map(({ edit }) => edit?.content.toString())).toEqual([expectedContent])
  })

  test('is resolved against the profile in 0.1.0, and against its patch file later', () => {
    const files = { [PATCH]: '- insert: [{name: ./plugin.mjs}]\n', 'plugin.mjs': PLUGIN_SOURCE }
    expect([findFaults(files, '0.1.0').length, findFaults(files, '0.1.5').length]).toEqual([1, 0])
  })

  test('that works in `web` is not fatal, and is not removed from the home’s patch file', () => {
    expect(
      findFaults({
        [PATCH]: '- insert: [{name: mine}]\n',
        'profiles/web/node_modules/mine/package.json': {},
        'profiles/headless/package.json': buildManifest(),
      }),
    ).toMatchObject([{ code: 'plugin-missing', isFatal: false, profiles: ['headless'], edit: undefined }])
  })

  test('of the bridge is no fault when its file is missing, since it disables itself', async () => {
    const { home } = createHome()
    await installBridge(home)
    rmSync(join(home.root, 'dsh-attic-bridge'), { recursive: true })
    expect(listFaults(home, '0.1.0')).toEqual([])
  })
})

test('a directory in `profiles` that is not a profile is ignored', () => {
  expect(findFaults({ 'profiles/old/cordis.patch.yml': '', 'profiles/.DS_Store': '' })).toEqual([])
})

test('settings that DSH does not load do not stop it', () => {
  expect(findFaults({ [SETTINGS]: '[' }, '0.2.0')).toMatchObject([{ isFatal: false, isTolerated: true }])
  expect(findFaults({ [SETTINGS]: '[', [PATCH]: '- {id: settings, config: {path: /other.yaml}}' })).toEqual([])
})

test('versioned credentials stop only a DSH that is known to be 0.1.0', () => {
  const home = createHome()
  writeConfigFiles(home, { [CREDENTIALS]: `version: 1\nrefs:\n  ${KEY}records:\n  a/b: {kind: grant, payload: {}}\n` })
  const listCauses = (release: DshRelease) => listFaults(home.home, release).map(({ cause }) => cause.code)
  recordDshVersion(home, '0.1.1')
  expect(listCauses('0.1.0')).toEqual([])
  recordDshVersion(home, '0.1.0-rc.8')
  expect([listCauses('0.1.0'), listCauses('0.1.5')]).toEqual([['config.newer-credentials'], []])
})

test.skipIf(process.platform === 'win32')('the result is reused until a file’s content or mode changes', () => {
  const home = createHome()
  writeConfigFiles(home, { [CREDENTIALS]: KEY })
  expect(listFaults(home.home, '0.1.0')).toBe(listFaults(home.home, '0.1.0'))
  chmodSync(join(home.home.root, CREDENTIALS), 0o644)
  expect(listFaults(home.home, '0.1.0')).toMatchObject([{ cause: { code: 'config.not-private' }, edit: undefined }])
})

test.each([
  ['never started', {}, true],
  ['last started as 0.1.5', { 'profiles/node_modules/@deepseek-ai/dsh/package.json': { version: '0.1.5-rc.2' } }, true],
  ['started without linking its installation', { 'profiles/web/cordis.yml': '[]' }, false],
])('in a home without sessions, damaged settings are judged by a DSH that %s', (_name, files, isFatal) => {
  const home = createHome()
  writeConfigFiles(home, { ...files, [SETTINGS]: '[' })
  expect(listConfigFaults(home.home, { value: '0.2.0', source: 'default' })).toMatchObject([{ isFatal }])
})
