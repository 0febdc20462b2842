import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parseRegistry } from '../../server/dsh/metadata/registry.ts'
import { describeBridgeError } from '../../server/dsh/runtime/bridge-client.ts'
import { blocksDshStartup } from '../../server/dsh/startup-checks.ts'
import { createError, describeError, isSystemMessage, readResponseBody } from '../../server/model/error.ts'
import { createIssue, issueToMessage, renderIssue } from '../../server/model/issue.ts'
import { ERROR_STATUSES } from '../../server/model/messages/error-codes.ts'
import { createMessage, MESSAGE_ENTRIES } from '../../server/model/messages/message.ts'
import { listPlaceholders, renderMessage } from '../../server/model/messages/render.ts'
import { ISSUES } from '../../server/model/messages/tables/issues.ts'
import { NOTICES } from '../../server/model/messages/tables/notices.ts'
import { REASONS } from '../../server/model/messages/tables/reasons.ts'
import { createReason, renderReason } from '../../server/model/reason.ts'
import { createHome, openApplication } from '../support/application.ts'

const renderBoth = (message, render = renderMessage) => [render(message, 'en'), render(message, 'zh')]
const createSystemError = (code: string, message = `${code}: open '/a'`) => Object.assign(new Error(message), { code })
const captureError = (promise: Promise<unknown>) => promise.then(expect.unreachable, (error) => error)

describe('the tables', () => {
  test.each([...MESSAGE_ENTRIES])('%s renders each of its params in both languages', (code, entry) => {
    const names = [...listPlaceholders(entry.en + entry.zh), entry.detail ?? entry.optionalDetail ?? []].flat()
    const params = Object.fromEntries(names.map((name) => [name, `<${name}>`]))
    const [english, chinese] = renderBoth({ code, params })
    // A schema message is zod's `text` in English, and is built from the issue's fields in Chinese.
    const isSchema = code.startsWith('schema.')
    for (const name of isSchema ? listPlaceholders(entry.en) : names) expect(english).toContain(`<${name}>`)
    for (const name of names) if (!isSchema || name !== 'text') expect(chinese).toContain(`<${name}>`)
    expect(english + chinese).not.toMatch(/[{}]|undefined/)
    expect(english).not.toMatch(/\p{Script=Han}/u)
    if (!code.startsWith('verbatim.')) expect(chinese).toMatch(code === 'file.fault' ? /：/ : /\p{Script=Han}/u)
  })

  test('every public error code is that of some message', () => {
    const used = new Set(MESSAGE_ENTRIES.values().map(({ publicCode = 'error' }) => publicCode))
    expect(used).toEqual(new Set(Object.keys(ERROR_STATUSES)))
  })
})

describe('rendering', () => {
  test('nested causes are in the same language', () => {
    const issue = createIssue('unreadable', { cause: createMessage('header.empty-file') })
    const reason = createReason('would-break-dsh', { cause: issueToMessage(issue) })
    expect(renderBoth(issue, renderIssue)).toEqual([issue.message, '日志没有可读取的文件头：文件是空的'])
    expect(reason.detail).toBe('The log has no readable header: the file is empty')
    expect(renderBoth(JSON.parse(JSON.stringify(reason)), renderReason)).toEqual([
      reason.reason,
      '它的日志已损坏，会导致 DSH 无法启动：日志没有可读取的文件头：文件是空的',
    ])
  })

  test('a param is never read as a template', () => {
    const message = createMessage('import.duplicate-session', { path: '$& {id}', id: '{path}' })
    expect(renderMessage(message)).toBe('"$& {id}" in the archive repeats the session {path}.')
  })

  test('an issue or a reason without params has only its code and sentence', () => {
    expect(createIssue('reappeared')).toStrictEqual({ code: 'reappeared', message: ISSUES.reappeared.en })
    expect(createReason('pinned')).toStrictEqual({ code: 'pinned', reason: 'It is pinned in DSH' })
  })

  test.each([
    [createSystemError('EACCES'), "EACCES: open '/a'", "没有权限（EACCES: open '/a'）"],
    [createSystemError('EPERM', 'denied'), 'denied', '操作不被允许（denied）'],
    [createSystemError('EMFILE'), "EMFILE: open '/a'", "系统错误（EMFILE: open '/a'）"],
    [new Error('EACCES: only text'), 'EACCES: only text', 'EACCES: only text'],
    [
      createSystemError('ENOSPC'),
      'The disk is full (ENOSPC). Free some space and try again',
      '磁盘已满（ENOSPC），请腾出一些空间后重试',
    ],
    ['a string', 'a string', 'a string'],
  ])('the hint for %s depends on its code', (error, english, chinese) => {
    expect(renderBoth(describeError(error))).toEqual([english, chinese])
  })

  test('an error of the bridge is translated if it has an errorCode', () => {
    const text = 'DSH has closed its workspace registry'
    expect(renderBoth(describeBridgeError(text, 'REGISTRY_CLOSED'))).toEqual([text, 'DSH 已关闭它的工作区登记表'])
    expect(renderBoth(describeBridgeError(text, undefined))).toEqual([text, text])
  })

  test('schema issues are rendered from their fields, and never quote the input', () => {
    const { problems } = parseRegistry('{"unit": {"name": "workspace", "version": 1}, "global": "SECRET"}')
    expect(problems.map((problem) => renderBoth(problem))).toEqual([
      ['unit.version: Invalid input: expected 2', 'unit.version 应为 2'],
      ['global: Invalid input: expected object, received string', 'global 应为 object，实际是 string'],
      ['tables: Invalid input: expected object, received undefined', '缺少 tables'],
    ])
    expect(JSON.stringify(problems)).not.toContain('SECRET')
  })
})

describe('stored reasons of other releases', () => {
  const STORED_REASONS = [
    [{ code: 'pinned', reason: 'It is pinned in DSH' }, 'It is pinned in DSH', '它在 DSH 中已置顶'],
    [
      { code: 'error', reason: 'It could not be done: EIO', detail: 'EIO' },
      'It could not be done: EIO',
      '操作未能完成：EIO',
    ],
    [
      { code: 'family', reason: 'A session in its family is protected: running', detail: 'running' },
      'A session in its family is protected: it is running in DSH',
      '它的父会话或子代理受到保护：它正在 DSH 中运行',
    ],
    [{ code: 'future', reason: 'A new reason' }, 'A new reason', 'A new reason'],
    [{ code: 'constructor' }, 'constructor', 'constructor'],
    [
      { code: 'error', detail: 'new', params: { cause: { code: 'future.cause' } } },
      'It could not be done: new',
      '操作未能完成：new',
    ],
    [
      { code: 'error', detail: 'old', params: { cause: { code: 'log.at-byte' } } },
      'It could not be done: old',
      '操作未能完成：old',
    ],
  ]

  test('are read from the history and render in both languages', async () => {
    const home = createHome()
    const { get } = await openApplication(home)
    const results = STORED_REASONS.map(([reason], index) => ({ id: `session-${index}`, outcome: 'skipped', ...reason }))
    const entry = { version: 1, planId: 'plan', time: 1, action: 'trash', by: 'page', results }
    appendFileSync(join(home.home.attic, 'history.jsonl'), `${JSON.stringify(entry)}\n`)
    const { items } = await get('/history')
    expect(items[0].results.map((result) => renderBoth(result, renderReason))).toEqual(
      STORED_REASONS.map(([, ...texts]) => texts),
    )
  })
})

describe('errors', () => {
  test('take their public code and status from the table', () => {
    expect(createError('operation.plan-not-found')).toMatchObject({ code: 'no-plan', status: 404 })
    expect(createError('bridge.timeout')).toMatchObject({ code: 'error', status: 500, message: 'DSH does not answer' })
  })

  test('reach a client with their params', async () => {
    const { request } = await openApplication(createHome())
    const error = await captureError(readResponseBody(request('/api/session?id=absent')))
    expect(error).toMatchObject({ code: 'not-found', status: 404, message: 'There is no session "absent".' })
    expect(renderMessage(error.failure, 'zh')).toBe('没有会话“absent”。')
  })

  test.each([{}, { messageCode: 'future.code' }])(
    'of a server of another release keep their text: %j',
    async (rest) => {
      const response = Response.json({ error: { code: 'no-plan', message: 'Gone.', ...rest } }, { status: 404 })
      const error = await captureError(readResponseBody(Promise.resolve(response)))
      expect(error).toMatchObject({ code: 'no-plan', status: 404, message: 'Gone.' })
    },
  )
})

describe('safety decisions', () => {
  const isFatal = (cause) => blocksDshStartup(createIssue('unreadable', { cause }), { file: 'session.jsonl.zstd' })

  test.each([
    ...['not-zstd', 'damaged-frame', 'incomplete-line', 'empty-id', 'invalid-cwd', 'retired-field'].map((key) =>
      createMessage(`header.${key}`),
    ),
    ...['EACCES', 'EPERM', 'EIO', 'ELOOP'].map((code) => describeError(createSystemError(code))),
  ])('$code stops DSH, and its text alone does not', (cause) => {
    expect([isFatal(cause), isFatal(describeError(new Error(renderMessage(cause))))]).toEqual([true, false])
  })

  test.each([
    createMessage('header.empty-file'),
    createMessage('header.truncated-frame'),
    describeError(createSystemError('ENOENT')),
  ])('$code does not stop DSH', (cause) => expect(isFatal(cause)).toBe(false))

  test('only an errno code marks an error as one of the system, after which a log is read again', () => {
    const errors = [createSystemError('EMFILE', 'any'), createSystemError('ERR_ZSTD'), new Error('EMFILE: any')]
    expect(errors.map((error) => isSystemMessage(describeError(error)))).toEqual([true, false, false])
  })
})

describe('docs/api.md', () => {
  const sections = readFileSync(join(import.meta.dirname, '../../docs/api.md'), 'utf8').split(/^### /m)
  const listRows = (title: string) =>
    sections
      .find((section) => section.startsWith(title))
      .split('\n')
      .filter((line) => line.startsWith('|'))
      .map((line) => line.split('|').slice(1))
  const listCodes = (cell: string) => Array.from(cell.matchAll(/`([\w-]+)`/g), ([, code]) => code)

  test.each([
    ['Reason codes', REASONS],
    ['Issue codes', ISSUES],
    ['Notice codes', NOTICES],
  ])('lists exactly the %s', (title, table) => {
    expect(
      listRows(title)
        .flatMap(([cell]) => listCodes(cell))
        .sort(),
    ).toEqual(Object.keys(table).sort())
  })

  test('lists exactly the error codes, with their statuses', () => {
    // The rows of errors that never become an HTTP response have no status.
    const documented = listRows('Error codes').flatMap(([first, second]) =>
      Number(first)
        ? listCodes(second).map((code) => [code, Number(first)])
        : listCodes(first).map((code) => [code, expect.any(Number)]),
    )
    expect(ERROR_STATUSES).toEqual(Object.fromEntries(documented))
  })
})
