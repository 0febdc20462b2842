/** What a repair keeps, and how little it changes. `damage-kinds.test.ts` covers whether DSH accepts the result. */
import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { repairSession } from '../../../server/dsh/repair/repair-session.ts'
import { renderMessage } from '../../../server/model/messages/render.ts'
import { createHome } from '../../support/application.ts'
import { findRow, insertEvent, removeRows, writeDamagedSession } from '../../support/logs/damage-case.ts'
import { compressFrame, serializeRows } from '../../support/logs/raw-log.ts'
import { createEnvironment, expectAcceptedRepair } from '../../support/logs/repair-checks.ts'

const RELEASES = { 0: '0.1.0', 3: '0.1.5', 4: '0.2.0' }

async function repairDamage(version: number, damageCase, release = RELEASES[version]) {
  const { home, projectDirectory: cwd } = createHome()
  const session = await writeDamagedSession(home, { id: 'damaged', cwd, version }, damageCase)
  const repair = await expectAcceptedRepair(home, session.directory, { release })
  return { ...session, ...repair, changes: repair.summary.changes.map(({ description }) => description.code) }
}

async function repairText(editText: (text: string) => string) {
  const testHome = createHome()
  const { directory, path } = await testHome.addSession('a', { compressed: false, title: 'Title' })
  const original = readFileSync(path, 'utf8')
  writeFileSync(path, editText(original))
  const { content } = await repairSession(directory, { release: '0.1.0' }, createEnvironment(testHome.home))
  return { original, repaired: content && String(content) }
}

test('rows that need no change keep their bytes', async () => {
  const addSpaces = (text: string) => text.replaceAll('"time":', '"time": ')
  const row = '{"type":"acme/note","seq":7,"time":1,"data":{"id":7}'
  const { original, repaired } = await repairText((text) => `${addSpaces(text)}${row}}\n`)
  expect(repaired).toBe(`${addSpaces(original)}${row},"ignorable":true}\n`)
})

test.each([
  ['a byte order mark', (text) => `\ufeff${text}`],
  ['no final newline', (text) => text.trimEnd()],
  ['blank lines', (text) => text.replaceAll('\n', '\n\n')],
  ['a lost newline', (text) => text.replace('\n{"type":"assistant/message"', '{"type":"assistant/message"')],
  ['a torn row before a whole one', (text) => text.replace('{"type":"user/message"', '{"type":"step/en$&')],
  ['two rows in the wrong order', (text) => text.replace(/(\{"type":"user\/message".*\n)(.*\n)/, '$2$1')],
  ['zeros between rows', (text) => text.replace('{"type":"user/message"', '\0\0\0$&')],
])('every row is recovered from a log with %s', async (_name, editText) => {
  const { original, repaired } = await repairText(editText)
  expect(repaired).toBe(original)
})

test('a log with more than 100,000 lines that are not events is not repaired', async () => {
  await expect(repairText((text) => text + '\n'.repeat(100_001))).rejects.toThrow('too many lines are not events')
})

test('rows that lost their newlines are recovered in any order of keys', async () => {
  const moveTypeToEnd = (text: string) => text.replace(/^\{("type":"[^"]+"),("seq".*)\}$/gm, '{$2,$1}')
  const { original, repaired } = await repairText((text) => moveTypeToEnd(text).replaceAll('\n{"seq"', '{"seq"'))
  expect(repaired).toBe(moveTypeToEnd(original))
})

test.each([0, 20])('uncompressed lines after %i compressed ones are recovered', async (compressedCount) => {
  const { labels, expectedLabels } = await repairDamage(0, {
    encode({ header, rows }) {
      const lines = [header, ...rows].map((row) => serializeRows([row]))
      return Buffer.concat(
        lines.map((line, index) => (index < compressedCount ? compressFrame(line) : Buffer.from(line))),
      )
    },
  })
  expect(labels).toEqual(expectedLabels)
})

test('a log in one frame is framed again with the same decoded bytes', async () => {
  const { home, projectDirectory: cwd } = createHome()
  let text
  const encode = ({ header, rows }) => {
    text = serializeRows([header, ...rows])
    return compressFrame(text)
  }
  const { directory } = await writeDamagedSession(home, { id: 'a', cwd, version: 0 }, { encode })
  const { content, summary } = await repairSession(directory, { release: '0.1.0' }, createEnvironment(home))
  expect([String(content), summary.changesEvents]).toEqual([text, false])
})

test.each([0, 3, 4])('in format %i, the interleaved turns of two writers are separated', async (version) => {
  const { labels } = await repairDamage(version, {
    plan: { turns: [{}, { toolCount: 1 }] },
    damage(log) {
      const start = log.rows.indexOf(findRow(log, 'turn/end')) + 1
      const first = log.rows.splice(start)
      const second = first.map((row) => {
        const time = 'time0' in row ? { time0: row.time0 + 1 } : { time: row.time + 1 }
        return JSON.parse(JSON.stringify({ ...row, ...time }).replace(/(Prompt|Answer|Result) 2/g, '$1 B'))
      })
      const split = first.findIndex(({ type }) => type === 'tool/call')
      log.rows.push(...first.slice(0, split), ...second.slice(0, 5), ...first.slice(split), ...second.slice(5))
    },
  })
  const listTurnLabels = (turn) => [`Prompt ${turn}`, `Answer ${turn}.1`, `Result ${turn}.1`, `Answer ${turn}.2`]
  expect(labels).toEqual(['Prompt 1', 'Answer 1.1', ...listTurnLabels(2), ...listTurnLabels('B')])
})

test.each([0, 3, 4])('in format %i, the alternating turns of two writers stay in order', async (version) => {
  const { labels, events } = await repairDamage(version, {
    plan: { turns: [{}, {}, { followedBy: 'rename' }] },
    damage(log, { generate }) {
      const findTurnEnd = (rows, index) => rows.indexOf(findRow({ ...log, rows }, 'turn/end', index)) + 1
      const otherRows = generate({ turns: [{}, { toolCount: 1, followedBy: 'rename' }] }).rows
      const otherTurn = JSON.stringify(otherRows.slice(findTurnEnd(otherRows, 0)))
        .replace(/(Prompt|Answer|Result|Title) 2/g, '$1 B')
        .replace(/("time0?":)(\d+)/g, (_match, key, time) => `${key}${Number(time) + 1}`)
      log.rows.splice(findTurnEnd(log.rows, 1), 0, ...JSON.parse(otherTurn))
      // It cites a seq that both writers used.
      const messageSeqs = [findRow(log, 'user/message', 2).seq]
      Object.assign(findRow(log, 'session/title', -1).data, { messageSeqs, source: { kind: 'fallback' } })
    },
  })
  const prompts = labels.filter((label) => label.startsWith('Prompt'))
  expect(prompts).toEqual(['Prompt 1', 'Prompt 2', 'Prompt B', 'Prompt 3'])
  const { title, messageSeqs } = events.findLast(({ type }) => type === 'session/title').data
  expect([title, events[messageSeqs[0]].data.content[0].text]).toEqual(['Title 3', expect.stringMatching(/^Prompt 2/)])
})

test('a header key named __proto__ is removed like any other', async () => {
  const damage = (log) => Object.defineProperty(log.header, '__proto__', { value: {}, enumerable: true })
  expect((await repairDamage(3, { damage })).changes).toEqual(['repair.header-field'])
})

test('a real result replaces the one that a second process wrote when it took the turn for interrupted', async () => {
  const { labels, expectedLabels, events } = await repairDamage(0, {
    plan: { turns: [{ toolCount: 1 }] },
    damage(log) {
      const result = findRow(log, 'tool/result')
      const placeholder = structuredClone(result)
      placeholder.data.message.id = `interrupted-tool-result-${result.data.message.source.callId}-${result.seq}`
      placeholder.data.message.content[0].content = [{ type: 'text', text: 'Unknown' }]
      const { seq, time } = result
      const stepEnd = { type: 'step/end', seq: seq + 1, time, data: { turn: 1, step: 1 } }
      const turnEnd = { type: 'turn/end', seq: seq + 2, time, data: { turn: 1, reason: { kind: 'interrupted' } } }
      log.rows.splice(log.rows.indexOf(result), 0, placeholder, stepEnd, turnEnd)
    },
  })
  expect(labels).toEqual(expectedLabels)
  expect(events.filter(({ type }) => type === 'tool/result')).toHaveLength(1)
})

test("a plugin's event is removed only if a number in it may be the seq of an event that moves", async () => {
  const { events, summary } = await repairDamage(0, {
    damage(log) {
      const lastRow = log.rows.at(-1)
      insertEvent(log, lastRow, { type: 'acme/bookmark', ignorable: true, data: { target: lastRow.seq - 5 } })
      insertEvent(log, lastRow, { type: 'acme/count', ignorable: true, data: { count: 2 } })
      removeRows(log, findRow(log, 'tool/result'))
    },
  })
  expect(events.map(({ type }) => type).filter((type) => type.startsWith('acme/'))).toEqual(['acme/count'])
  expect(
    summary.changes.filter(({ isOmission }) => isOmission).map(({ description }) => renderMessage(description)),
  ).toEqual(['Remove “acme/bookmark” events that may refer to renumbered events'])
})

test('an answered prompt is not sent again if the edit that took it from the queue is lost', async () => {
  const { events } = await repairDamage(0, {
    damage: (log) => log.rows.splice(log.rows.indexOf(findRow(log, 'agent/inbox/spliced', -1)), 1),
  })
  const splices = events.filter(({ type }) => type === 'agent/inbox/spliced').map(({ data }) => data)
  expect(splices.reduce((count, { inserted, removedCount = 0 }) => count + inserted.length - removedCount, 0)).toBe(0)
})

test('the shapes of pre-release builds are no damage, and survive the repair of something else', async () => {
  const damage = (log) => {
    const prompt = findRow(log, 'user/message', -1)
    prompt.data = { content: prompt.data.content, source: { kind: 'user' } }
    findRow(log, 'turn/end').data.reason = { kind: 'disposed' }
  }
  expect((await repairDamage(0, { damage })).changes).toEqual([])
  const { changes, labels, expectedLabels } = await repairDamage(0, {
    damage(log) {
      damage(log)
      insertEvent(log, log.rows[0], { type: 'acme/note', data: {} })
    },
  })
  expect([changes, labels]).toEqual([['repair.unknown-event'], expectedLabels])
})

test('a log that no rule can satisfy is rebuilt from its conversation, and the summary says so first', async () => {
  const { summary, changes, labels, expectedLabels, events } = await repairDamage(4, {
    damage(log) {
      const header = findRow(log, 'request/header')
      const content = [{ type: 'tool-addition', toolName: 'absent' }]
      const message = { id: 'developer', role: 'developer', content, source: { kind: 'tools' } }
      const data = { turn: 1, step: 1, message, headerSeq: header.seq }
      insertEvent(log, header, { type: 'developer/message', data, surfaceOp: 'append' })
    },
  })
  expect([summary.isRebuilt, changes[0], labels]).toEqual([true, 'repair.other', expectedLabels])
  expect(events.findLast(({ type }) => type === 'session/title').data.title).toBe('Title 2')
})

test.each([
  ['a format that the release cannot read', { version: 3 }, 'DSH 0.1.0 cannot read'],
  ['a directory of another system', { cwd: 'C:\\work' }, 'not an absolute path'],
])('a log with %s is not repaired', async (_name, options, message) => {
  const testHome = createHome()
  const { directory } = await testHome.addSession('a', options)
  await expect(repairSession(directory, { release: '0.1.0' }, createEnvironment(testHome.home))).rejects.toThrow(
    message,
  )
})
