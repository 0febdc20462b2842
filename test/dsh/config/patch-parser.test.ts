/** Checks that `readDshConfig` interprets patch files as DSH's own parser does. */
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { readDshConfig } from '../../../server/dsh/config/config.ts'
import { installBridge, uninstallBridge } from '../../../server/dsh/runtime/bridge-install.ts'
import { renderMessage } from '../../../server/model/messages/render.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { importDshBoot } from '../../support/dsh-libraries.ts'

const { loadOptionalPatches, composeEntries } = await importDshBoot()

const PATCH_FILE = 'cordis.patch.yml'
const PLUGIN_ID = 'session-persistence-jsonl'
const PACKAGE_NAME = `@deepseek-ai/dsh-${PLUGIN_ID}`
const ROOT_OVERRIDE_ROW = `- id: ${PLUGIN_ID}\n  config:\n    root: "/moved/日志"\n`
const INSERT_PREFIX = `- id: ${PLUGIN_ID}\n  disabled: true\n- insert:\n`

/** The `root` of each enabled JSONL store, after DSH has applied the patch file at `path` to its default row. */
function getDshRoots(path: string): string[] {
  const defaults = [{ insert: [{ id: PLUGIN_ID, name: PACKAGE_NAME, config: { root: 'default' } }] }]
  const entries = composeEntries([defaults, loadOptionalPatches('dsh', path)])
  return entries
    .flatMap((entry) => (entry.group ? entry.config : entry))
    .flatMap(({ name, disabled, config }) => (name === PACKAGE_NAME && !disabled ? config.root : []))
}

const readParseErrors = async (home) => (await readDshConfig(home)).parseErrors.map((error) => renderMessage(error))

const ROOT_OVERRIDE_PATCHES = Object.entries({
  'a plain row': ROOT_OVERRIDE_ROW,
  'a byte order mark': `\uFEFF${ROOT_OVERRIDE_ROW}`,
  'a byte order mark and CRLF': `\uFEFF${ROOT_OVERRIDE_ROW.replaceAll('\n', '\r\n')}`,
  'carriage returns alone': ROOT_OVERRIDE_ROW.replaceAll('\n', '\r'),
  'a comment directly after a quote': `${ROOT_OVERRIDE_ROW.trimEnd()}# comment\n`,
  'a comment directly after a brace': `- {id: ${PLUGIN_ID}, config: {root: /moved/日志}}# comment`,
  'tabs as separators': `- id:\t${PLUGIN_ID}\t# comment\n  config:\n    root:\t/moved/日志\t\n`,
  'a tab-indented flow value': `- id: ${PLUGIN_ID}\n  config: {\n\troot: /moved/日志\n}\n`,
  'JSON indented with tabs': JSON.stringify([{ id: PLUGIN_ID, config: { root: '/moved/日志' } }], null, '\t'),
  'an under-indented flow value and CRLF': `- id: ${PLUGIN_ID}\r\n  config: {\r\nroot: /moved/日志, # One\r\n}\r\n`,
  'an under-indented quoted value': `- id: other\n  config: "two\nlines"\n${ROOT_OVERRIDE_ROW}`,
  'a folded value and CRLF': `- id: ${PLUGIN_ID}\r\n  config:\r\n    root: >-\r\n      /moved/日志\r\n`,
  'a line of one tab after a block scalar': `- id: other\n  config: |\n    text\n\t\n${ROOT_OVERRIDE_ROW}`,
  'a tab-indented comment after a block scalar': `- id: other\n  config: |\n    text\n\t# comment\n${ROOT_OVERRIDE_ROW}`,
  'document markers': `%YAML 1.2\n---\n${ROOT_OVERRIDE_ROW}...\n`,
  'a YAML 1.1 directive, which DSH ignores': `%YAML 1.1\n---\n- id: ${PLUGIN_ID}\n  config: {root: /moved/日志, yes: 1, on: 2}\n`,
  'an anchor': `- id: other\n  config: &shared {root: /moved/日志}\n- id: ${PLUGIN_ID}\n  config: *shared\n`,
  'code in another row': `- id: other\n  config:\n    key: !!js process.env.KEY ?? 'none'\n${ROOT_OVERRIDE_ROW}`,
  'an escape in the id': ROOT_OVERRIDE_ROW.replace(PLUGIN_ID, String.raw`"session\x2dpersistence-jsonl"`),
  'an earlier row for the same id': `${ROOT_OVERRIDE_ROW.replace('日志', 'earlier')}${ROOT_OVERRIDE_ROW}`,
  'a later row whose name does not match': `${ROOT_OVERRIDE_ROW}- {id: ${PLUGIN_ID}, name: other, config: {root: /ignored}}\n`,
  'an inserted store': `${INSERT_PREFIX}  - {id: mine, name: '${PACKAGE_NAME}', config: {root: /moved/日志}}\n`,
  'an inserted store that a later row changes': `${INSERT_PREFIX}  - {id: mine, name: '${PACKAGE_NAME}'}\n${ROOT_OVERRIDE_ROW.replace(PLUGIN_ID, 'mine')}`,
  'a store inside an inserted group': `${INSERT_PREFIX}  - id: group\n    group: true\n    config:\n      - {id: mine, name: '${PACKAGE_NAME}', config: {root: /moved/日志}}\n`,
})

describe.each(ROOT_OVERRIDE_PATCHES)('a patch file with %s', (_form, content) => {
  test('sets the same sessions root in dsh-attic and DSH, before and after the bridge is installed', async () => {
    const home = createHome()
    const path = home.writeFile(PATCH_FILE, content)
    const before = home.readFiles()
    for (const applyChange of [async () => {}, installBridge, uninstallBridge]) {
      await applyChange(home.home)
      expect(getDshRoots(path)).toEqual(['/moved/日志'])
      const { logsMovedTo, hasExternalLogs, logsDisabled, parseErrors } = await readDshConfig(home.home)
      expect([logsMovedTo, hasExternalLogs, logsDisabled, parseErrors]).toEqual(['/moved/日志', true, false, undefined])
    }
    expect(home.readFiles()).toEqual(before)
  })
})

test.each(ROOT_OVERRIDE_PATCHES.slice(0, 5))(
  'with %s, the record of a moved log is not deleted',
  async (_form, content) => {
    const home = createHome()
    await home.registerSession('moved')
    home.writeFile(PATCH_FILE, content)
    const { createPlan } = await openApplication(home)
    expect(await createPlan('delete', ['moved'])).toMatchObject({
      included: [],
      skipped: [{ code: 'store-unavailable' }],
    })
  },
)

describe.each([PATCH_FILE, 'profiles/web/cordis.patch.yml'])('%s', (relativePath) => {
  test.each([
    [
      'a duplicate key',
      `${ROOT_OVERRIDE_ROW}    SECRET: 1\n    SECRET: 2\n`,
      'it is not valid YAML at line 5 (DUPLICATE_KEY)',
    ],
    ['tabs as indentation', `${ROOT_OVERRIDE_ROW}\tSECRET: 1\n`, 'it is not valid YAML at line 4 (UNEXPECTED_TOKEN)'],
    ['an unclosed quote', `${ROOT_OVERRIDE_ROW}    key: "SECRET`, 'it is not valid YAML at line 4 (MISSING_CHAR)'],
    ['two documents', `${ROOT_OVERRIDE_ROW}---\n- SECRET\n`, 'it is not valid YAML at line 4 (MULTIPLE_DOCS)'],
    ['an unknown alias', `${ROOT_OVERRIDE_ROW}    key: *SECRET\n`, 'it has an alias with no anchor'],
    ['a mapping at the top', `${PLUGIN_ID}: SECRET\n`, 'it is not a list of rows'],
    ['a row that is text', `- ${PLUGIN_ID} SECRET\n`, 'it is not a list of rows'],
    ['UTF-16', Buffer.from(`\uFEFF${ROOT_OVERRIDE_ROW}`, 'utf16le'), 'it is not UTF-8 text'],
  ])(
    'with %s, which DSH rejects, is a parse error that includes no file content',
    async (_form, content, expectedCause) => {
      const home = createHome()
      const path = home.writeFile(relativePath, content)
      expect(() => loadOptionalPatches('dsh', path)).toThrow()
      expect(await readParseErrors(home.home)).toEqual([`${path}: ${expectedCause}`])
    },
  )

  test('that cannot be read is a parse error', async () => {
    const { home } = createHome()
    mkdirSync(join(home.root, relativePath), { recursive: true })
    expect(await readParseErrors(home)).toEqual([`${join(home.root, relativePath)}: it cannot be read (EISDIR)`])
  })
})

test.each([
  [PLUGIN_ID, 'hasExternalLogs'],
  ['storage-json', 'hasExternalRegistry'],
  ['storage-domain', 'hasExternalRegistry'],
])('a config of %s that is a single !!js expression sets %s', async (id, flag) => {
  const home = createHome()
  home.writeFile(PATCH_FILE, `- id: ${id}\n  config: !!js JSON.parse(process.env.CONFIG)\n`)
  expect(await readDshConfig(home.home)).toMatchObject({ [flag]: true })
})

test('a patch file that names no storage plugin is not parsed', async () => {
  const home = createHome()
  home.writeFile(PATCH_FILE, '- id: [unclosed\n')
  expect(await readDshConfig(home.home)).toEqual(await readDshConfig(createHome().home))
})
