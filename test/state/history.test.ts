import { appendFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { appendHistory, readHistoryPage } from '../../server/state/history.ts'
import { createHome } from '../support/application.ts'

const createEntry = (planId: string) => ({
  planId,
  time: 1,
  action: 'delete',
  by: 'page',
  results: [{ id: 'a', outcome: 'failed', code: 'error', params: { cause: { params: { version: 999 } } } }],
})

test('a line is read whole whatever its params hold, also directly behind a line truncated at any byte', () => {
  const home = createHome()
  const path = home.writeFile('attic/history.jsonl', '')
  const truncatedLine = JSON.stringify({ version: 1, ...createEntry('truncated') })
  const expected = Array.from(truncatedLine, (_, length) => {
    const entry = createEntry(`plan-${length}`)
    appendFileSync(path, truncatedLine.slice(0, length))
    appendHistory(home.home, entry)
    return entry
  })
  expect(readHistoryPage(home.home, 0, 1000).items).toEqual(expected.toReversed())
})
