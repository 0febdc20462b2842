import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { beforeEach, expect, test } from 'vitest'
import { parse } from 'yaml'
import {
  getBridgeStatus,
  installBridge,
  uninstallBridge,
  upgradeBridge,
} from '../../../server/dsh/runtime/bridge-install.ts'
import { TestHome } from '../../support/home.ts'

const PATCH_FILE = 'cordis.patch.yml'
const USER_PATCH = `# My tools
- id: llm   # aligned
  config:
    key: !!js process.env.KEY ?? 'none'
    prompt: |+
      保持简洁

- insert: [{id: mine, name: "./mine.js"}]
`

let home: TestHome
beforeEach(() => {
  home = new TestHome("Jo's home #1 家")
  return () => home.remove()
})

const getPatchPath = () => join(home.home.root, PATCH_FILE)
const readPatchText = () => readFileSync(getPatchPath(), 'utf8')
const readPatchRows = () => parse(readPatchText().replace(/\r\n?/g, '\n').replace('\uFEFF', ''), { logLevel: 'silent' })
const listBridgeFiles = () => Object.keys(home.readFiles()).filter((name) => name.endsWith('.mjs'))

test.each([
  ['rows, comments and code', USER_PATCH],
  ['CRLF and a byte order mark', `\uFEFF${USER_PATCH.replaceAll('\n', '\r\n')}`],
  ['carriage returns alone', USER_PATCH.replaceAll('\n', '\r')],
  ['no final newline', USER_PATCH.trimEnd()],
  ['document markers', `%YAML 1.2\n---\n${USER_PATCH}...\n`],
  ['an indented list', USER_PATCH.replace(/^(?=.)/gm, '  ')],
  ['anchors', '- &base {id: a}\n- *base\n'],
  ['an empty list', '# Nothing yet\n[]\n'],
  ['JSON', JSON.stringify([{ id: 'llm', disabled: true }], null, '\t')],
  ['a comment in another encoding', Buffer.from('# \xd6\xd0\xce\xc4 \x85\xa0\n- id: a\n', 'latin1')],
])(
  'a patch file with %s keeps its rows on install, and is restored byte for byte on uninstall',
  async (_form, content) => {
    home.writeFile(PATCH_FILE, content)
    const [before, userRows] = [home.readFiles(), readPatchRows()]
    for (const _ of [1, 2]) await installBridge(home.home)
    const [bridgeRow, ...otherRows] = readPatchRows()
    expect(otherRows).toEqual(userRows)
    expect(existsSync(fileURLToPath(bridgeRow.insert[0].name))).toBe(true)
    expect(await getBridgeStatus(home.home)).toBe('installed')
    for (const _ of [1, 2]) await uninstallBridge(home.home)
    expect(home.readFiles()).toEqual(before)
    expect(await getBridgeStatus(home.home)).toBe('absent')
  },
)

test.each([
  '- id: a\n  config: {\n    b: 1 # One\n}\n- id: b\n',
  '- id: a\r\n  config: [\r\n1,\r\n\r\n# Two\r\n2]\r\n',
  '- id: a\n  name: "two\nlines"\n',
])('indentation that only DSH’s parser allows is accepted: %j', async (content) => {
  home.writeFile(PATCH_FILE, content)
  await installBridge(home.home)
  expect([readPatchText().startsWith('- insert:'), readPatchText().endsWith(content)]).toEqual([true, true])
  await uninstallBridge(home.home)
  expect(readPatchText()).toBe(content)
})

test('uninstalling deletes a patch file that installing created', async () => {
  await installBridge(home.home)
  expect(readPatchRows()).toHaveLength(1)
  await uninstallBridge(home.home)
  expect(readdirSync(home.home.root)).toEqual(['sessions'])
})

test('uninstalling removes a bridge in either location, and no file of the user’s', async () => {
  await installBridge(home.home)
  home.writeFile('dsh-attic-bridge-0123456789ab.mjs', '')
  home.writeFile('dsh-attic-bridge/notes.txt', 'Mine')
  await uninstallBridge(home.home)
  expect(Object.keys(home.readFiles())).toEqual([join('dsh-attic-bridge', 'notes.txt')])
})

test('an upgrade that was interrupted after the row was written is completed', async () => {
  await installBridge(home.home)
  const expected = home.readFiles()
  home.writeFile('dsh-attic-bridge-0123456789ab.mjs', '')
  await upgradeBridge(home.home)
  expect(home.readFiles()).toEqual(expected)
})

test('a bridge whose package.json is missing is outdated', async () => {
  await installBridge(home.home)
  rmSync(join(home.home.root, 'dsh-attic-bridge/package.json'))
  expect(await getBridgeStatus(home.home)).toBe('outdated')
})

test('a file of only comments becomes an empty list, which DSH requires', async () => {
  home.writeFile(PATCH_FILE, '# Later')
  await installBridge(home.home)
  await uninstallBridge(home.home)
  expect(readPatchText()).toBe('# Later\n[]\n')
})

test('uninstalling keeps rows that the user added after install, even in the bridge’s insert list', async () => {
  await installBridge(home.home)
  home.writeFile(PATCH_FILE, `${readPatchText()}    # Mine\n    - id: mine\n- id: llm\n`)
  await uninstallBridge(home.home)
  expect(readPatchRows()).toEqual([{ insert: [{ id: 'mine' }] }, { id: 'llm' }])
  expect(readPatchText()).toContain('# Mine')
})

test('uninstalling keeps a comment that the user added below the bridge’s row', async () => {
  await installBridge(home.home)
  home.writeFile(PATCH_FILE, `${readPatchText()}\n      # Deep\n# Mine\n- id: llm\n`)
  await uninstallBridge(home.home)
  expect(readPatchText()).toBe('\n      # Deep\n# Mine\n- id: llm\n')
})

test.each(['- id: [unclosed\n', 'id: not-a-list\n', '- a: 1\n---\n- b: 2\n', Buffer.from('\uFEFF[]\n', 'utf16le')])(
  'a file that DSH would not accept is refused and not modified: %j',
  async (content) => {
    home.writeFile(PATCH_FILE, content)
    const before = home.readFiles()
    await expect(installBridge(home.home)).rejects.toMatchObject({
      code: 'patch-unreadable',
      message: expect.stringContaining(PATCH_FILE),
    })
    expect(home.readFiles()).toEqual(before)
  },
)

test('an older bridge, or a missing one, is replaced', async () => {
  const oldBridgePath = home.writeFile('dsh-attic-bridge-0123456789ab.mjs', '')
  home.writeFile(
    PATCH_FILE,
    `- id: first\n- insert:\n  - id: dsh-attic-bridge\n    name: ${JSON.stringify(oldBridgePath)}\n`,
  )
  expect(await getBridgeStatus(home.home)).toBe('outdated')
  await installBridge(home.home)
  expect([readPatchRows().length, listBridgeFiles().length, existsSync(oldBridgePath)]).toEqual([2, 1, false])
  rmSync(join(home.home.root, listBridgeFiles()[0]))
  expect(await getBridgeStatus(home.home)).toBe('outdated')
  await installBridge(home.home)
  expect(await getBridgeStatus(home.home)).toBe('installed')
})

test.skipIf(process.platform === 'win32')(
  'a symlinked patch file stays a symlink, and its target keeps its mode',
  async () => {
    const target = home.writeFile('dotfiles/patch.yml', USER_PATCH)
    chmodSync(target, 0o640)
    symlinkSync(target, getPatchPath())
    await installBridge(home.home)
    expect([lstatSync(getPatchPath()).isSymbolicLink(), statSync(target).mode & 0o777, readPatchRows().length]).toEqual(
      [true, 0o640, 3],
    )
  },
)
