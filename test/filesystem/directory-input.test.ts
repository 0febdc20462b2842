import { accessSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { resolveDirectoryInput } from '../../server/filesystem/directory-input.ts'
import { listPathCandidates } from '../../server/filesystem/path-candidates.ts'
import { TestHome } from '../support/home.ts'

// Permissions do not bind root, as which the tests may run.
vi.mock('node:fs', async (importOriginal) => {
  const original = await importOriginal()
  return { ...original, accessSync: vi.fn(original.accessSync) }
})

const testHome = new TestHome()
afterAll(() => testHome.remove())
const root = testHome.temporaryDirectory
const home = { ...testHome.home, userHome: root }
const resolveInput = (text: string) => resolveDirectoryInput(text, home)

for (const name of ['my app/src', '项目 (1)', "it's", 'c', 'c#', '100%', 'a b', 'a%20b', 'a\\ b', 'pad', 'pad '])
  testHome.createDirectory(name)
for (const name of ['only ', 'quote"', 'mark\u200e', 'mark', 'nbsp\u00a0']) testHome.createDirectory(name)
mkdirSync(home.trash, { recursive: true })
symlinkSync(join(root, 'my app/src'), join(root, 'link'))
symlinkSync(join(root, 'absent'), join(root, 'dangling'))
symlinkSync(join(root, 'loop'), join(root, 'loop'))
symlinkSync(home.sessions, join(root, 'sessions-link'))
writeFileSync(join(root, 'file'), '')

/** `ROOT` stands for the temporary directory, which keeps the test names stable. */
const expandRoot = (text: string) => text.replace('ROOT', root)

describe('a directory is found', () => {
  test.each([
    ['ROOT/my app', 'my app'],
    ['ROOT/my app/', 'my app'],
    ['ROOT//my app/./src/../', 'my app'],
    ['~', ''],
    ['~/', ''],
    ['~/my app', 'my app'],
    ['～/项目 (1)', '项目 (1)'],
    ['"~/my app/"', 'my app'],
    ['~/"my app"', 'my app'],
    ["'ROOT/my app' ", 'my app'],
    ['“ROOT/my app”', 'my app'],
    ['‘~/my app’', 'my app'],
    ['`ROOT/my app`', 'my app'],
    ['「ROOT/项目 (1)」', '项目 (1)'],
    [' " ROOT/my app " \n', 'my app'],
    ['\u3000\u00a0\tROOT/my app/\u00a0\u3000\r\n', 'my app'],
    ['\u202aROOT/my app\u202c', 'my app'],
    ['\ufeff"\u202aROOT/\u200emy app"', 'my app'],
    ['ROOT/link', 'my app/src'],
    ['ROOT/link/..', 'my app'],
    ['file://ROOT/my%20app/', 'my app'],
    ['file://localhostROOT/my app\r\n', 'my app'],
    ['file://ROOT/c#', 'c#'],
    ['file://ROOT/100%', '100%'],
    ['ROOT/项目\\ \\(1\\) ', '项目 (1)'],
    ['~/my\\ app', 'my app'],
    ["'ROOT/it'\\''s' ", "it's"],
    ["ROOT/it\\'s", "it's"],
  ])('from %j', (text, name) => expect(resolveInput(expandRoot(text))).toBe(join(root, name)))

  test.each([
    ['ROOT/only ', 'only '],
    [' ROOT/only \n', 'only '],
    ['"ROOT/only "', 'only '],
    ['ROOT/only\\  ', 'only '],
    ['~/only ', 'only '],
    ['ROOT/nbsp\u00a0', 'nbsp\u00a0'],
    ['ROOT/quote"', 'quote"'],
    ['"ROOT/quote""', 'quote"'],
    ["ROOT/it's", "it's"],
    ['ROOT/pad ', 'pad '],
    ['ROOT/pad', 'pad'],
    ['"ROOT/pad" ', 'pad'],
    ['ROOT/a\\ b', 'a\\ b'],
    ['ROOT/a%20b', 'a%20b'],
    ['file://ROOT/a%20b', 'a b'],
    ['ROOT/mark\u200e', 'mark\u200e'],
  ])('by the most literal candidate of %j', (text, name) =>
    expect(resolveInput(expandRoot(text))).toBe(join(root, name)),
  )

  test.each(['项目 (1)', 'c#', '100%', 'a%20b', 'a\\ b', 'pad '])('from the file URL of %j', (name) =>
    expect(resolveInput(pathToFileURL(join(root, name)).href)).toBe(join(root, name)),
  )
})

describe('the error names the cause', () => {
  const expectFailure = (text: string, code: string, path?: string) =>
    expect(() => resolveInput(expandRoot(text))).toThrow(
      expect.objectContaining({
        status: 400,
        failure: {
          code: `directory.${code}`,
          ...(path && { params: expect.objectContaining({ path: expandRoot(path) }) }),
        },
      }),
    )

  test.each([
    ['', 'empty'],
    [' \u3000\n', 'empty'],
    ['" "', 'empty'],
    ['\u202a', 'empty'],
    ['my app ', 'relative', 'my app'],
    ['./src', 'relative', './src'],
    ['~other/app', 'relative', '~other/app'],
    [' "~/absent" ', 'missing', 'ROOT/absent'],
    ['ROOT/absent\\ app ', 'missing', 'ROOT/absent app'],
    ['ROOT/dangling', 'missing', 'ROOT/dangling'],
    ['ROOT/file/child', 'missing', 'ROOT/file/child'],
    ['file://ROOT/c?query', 'missing', 'ROOT/c?query'],
    ['ROOT/file ', 'not-directory', 'ROOT/file'],
    ['ROOT/loop', 'unreadable', 'ROOT/loop'],
    ['"C:\\work\\app"', 'other-platform', 'C:\\work\\app'],
    ['d:/work', 'other-platform', 'd:/work'],
    ['\\\\server\\share', 'other-platform', '\\\\server\\share'],
    ['file:///C:/work', 'other-platform', '/C:/work'],
    ['file://server/share', 'other-platform', 'file://server/share'],
    ['ROOT/c\0', 'nul-character'],
    ['file://ROOT/c%00', 'nul-character'],
    ['ROOT/home/attic/trash', 'reserved', 'ROOT/home/attic/trash'],
    ['ROOT/sessions-link/', 'reserved', 'ROOT/home/sessions'],
  ])('of %j as %s', expectFailure)

  test.each([300, 5000, 100_000])('of a name of %i characters', (length) =>
    expectFailure(`/${'a'.repeat(length)}`, 'too-long'),
  )

  test('of a directory that cannot be entered', () => {
    vi.mocked(accessSync).mockImplementationOnce(() => {
      throw Object.assign(new Error('permission denied'), { code: 'EACCES' })
    })
    expectFailure('ROOT/c ', 'no-permission', 'ROOT/c')
  })
})

test.each([
  ['\u202a"C:\\work\\my app\\"', 'C:\\work\\my app\\'],
  ['file:///C:/work/my%20app', 'C:\\work\\my app'],
  ['file://server/share/app', '\\\\server\\share\\app'],
  ['\\\\server\\share\\app\r\n', '\\\\server\\share\\app'],
])('on Windows, %j keeps its backslashes', (text, expectedPath) =>
  expect(listPathCandidates(text, true).at(-1)).toBe(expectedPath),
)
