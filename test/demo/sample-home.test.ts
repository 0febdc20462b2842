import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { writeSampleHome } from '../../server/demo/sample-home.ts'
import { getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { createEmptySummary, SUMMARY_EVENT_TYPES, summarizeEvents } from '../../server/dsh/log/summary.ts'
import { readRegistry } from '../../server/dsh/metadata/registry.ts'
import { JsonlStore } from '../../server/dsh/stores/jsonl-store.ts'
import { listDshErrors } from '../support/dsh-oracle.ts'
import { DAY_MS, TestHome } from '../support/home.ts'

const temporaryHome = new TestHome()
const sessions = []
let home

beforeAll(async () => {
  home = await writeSampleHome(temporaryHome.createDirectory('sample'))
  const store = new JsonlStore(home.sessions)
  for (const location of store.listLocations()) {
    const stat = store.statSession(location)
    const { header, issues } = await store.readHeader(location, stat)
    const summary = createEmptySummary()
    const entries = []
    for await (const { events, damage } of store.readEvents(location, stat, { types: SUMMARY_EVENT_TYPES })) {
      entries.push(...summarizeEvents(summary, header, events))
      if (damage) issues.push(damage)
    }
    sessions.push({ ...header, ...stat, summary, entries, issues })
  }
})
afterAll(() => temporaryHome.remove())

test('the registry is valid for DSH, and has one record that has no log', () => {
  const { problems, workspaces, archived, pinned } = readRegistry(home)
  expect(problems).toEqual([])
  expect([workspaces.size, pinned.size]).toEqual([5, 1])
  expect(archived.size / sessions.length).toBeCloseTo(1 / 3, 1)
  const registeredIds = [...workspaces.values()].flatMap(({ sessionIds }) => sessionIds)
  expect(registeredIds.filter((id) => !sessions.some((session) => session.id === id))).toHaveLength(1)
})

test('every project directory is inside the temporary directory', () => {
  for (const { cwd } of sessions) expect(cwd.startsWith(temporaryHome.temporaryDirectory)).toBe(true)
})

test('one project has a renamed directory, and one session can be added to its project', () => {
  const workspaces = [...readRegistry(home).workspaces.values()]
  expect(workspaces.filter(({ path }) => !existsSync(path)).map(({ title }) => title)).toEqual(['infra'])
  expect(existsSync(join(home.root, '../code/platform'))).toBe(true)
  const unlistedSessions = sessions.filter(
    ({ id, cwd, origin }) =>
      !origin && workspaces.some(({ path, sessionIds }) => path === cwd && !sessionIds.includes(id)),
  )
  expect(unlistedSessions.map(({ summary }) => summary.title)).toEqual(['Nightly spelling check'])
})

test('every log is in format 0, and DSH refuses only those damaged on purpose', async () => {
  const errorsByTitle = {}
  for (const session of sessions) {
    expect(session.version).toBe(0)
    const errors = await listDshErrors(join(home.sessions, getRelativeSessionPath(session)))
    if (session.origin) expect(errors).toEqual({ '0.1.5': expect.stringContaining('descriptor version 2') })
    else if (Object.keys(errors).length) errorsByTitle[session.summary.title] = errors
  }
  const unknownEventError = expect.stringContaining('dsh-bookmarks/added')
  expect(errorsByTitle).toEqual({
    'Keyboard focus in the cart drawer': { '0.1.0': unknownEventError, '0.1.5': unknownEventError },
    'Rewrite the quick start': {
      '0.1.0': expect.stringContaining('has no tool message'),
      '0.1.5': expect.stringContaining('unresolved tool call'),
    },
    'Changelog for 3.2': { '0.1.5': expect.stringContaining('changedBy') },
    翻译接口文档: { '0.1.5': expect.stringContaining('dsh-cost-meter/sample') },
  })
})

test('the only damage to the bytes is one truncated log', () => {
  expect(sessions.flatMap(({ issues }) => issues.map(({ code }) => code))).toEqual(['torn'])
})

test('there are blank sessions, a fork, and nested and orphaned subagents', () => {
  const parents = sessions
    .filter(({ origin }) => origin)
    .map((child) => sessions.find(({ id }) => id === child.parentSession))
  expect(parents.filter((parent) => !parent)).toHaveLength(1)
  expect(parents.filter((parent) => parent?.origin)).toHaveLength(1)
  expect(sessions.filter(({ summary }) => summary.inheritedCount)).toHaveLength(1)
  expect(sessions.filter(({ summary }) => !summary.hasActivity)).toHaveLength(2)
})

test('sizes range from bytes to megabytes, and ages from hours to a year', () => {
  const sizes = sessions.map(({ bytes }) => bytes)
  const ages = sessions.map(({ modifiedAt }) => (Date.now() - modifiedAt) / DAY_MS)
  expect(Math.min(...sizes)).toBeLessThan(400)
  expect(Math.max(...sizes)).toBeGreaterThan(2e6)
  expect(Math.min(...ages)).toBeCloseTo(1 / 24, 1)
  expect(Math.max(...ages)).toBeGreaterThan(360)
})

test('every kind of entry appears, and the attached image is stored under its hash', () => {
  const entries = sessions.flatMap((session) => session.entries)
  expect(new Set(entries.map(({ role }) => role))).toEqual(
    new Set(['user', 'assistant', 'context', 'reasoning', 'tool', 'compaction']),
  )
  const hash = entries.find(({ attachments }) => attachments).attachments[0].id.replace('sha256:', '')
  const png = readFileSync(join(home.attachments, 'objects', hash.slice(0, 2), hash))
  expect(createHash('sha256').update(png).digest('hex')).toBe(hash)
})
