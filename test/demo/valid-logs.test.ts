/** The log builders of the tests and the benchmark write what DSH's real code accepts. */
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import type { LogBuilder } from '../../server/demo/log-builder.ts'
import { writeScreenshot } from '../../server/demo/screenshot.ts'
import { formatLogName, getRelativeSessionPath } from '../../server/dsh/layout.ts'
import { writeSession } from '../bench/homes-log.ts'
import { planHome } from '../bench/homes-plan.ts'
import { createHome } from '../support/application.ts'
import { getDshVerdict, listDshErrors } from '../support/dsh-oracle.ts'

const TOOLS = [
  { name: 'bash', args: { command: 'ls' }, result: 'one.txt' },
  { name: 'read', args: { path: 'absent' }, result: 'No such file', error: true },
]

describe.each([0, 1, 2, 3, 4])('in format %i', (version) => {
  /** No descriptor version suits both 0.1.0 and the migration of 0.1.5. */
  const subagentErrors = version === 0 ? { '0.1.5': expect.stringContaining('descriptor version 2') } : {}

  test('DSH accepts every construct of LogBuilder', async () => {
    const home = createHome()
    const imageBlock = await writeScreenshot(home.home)
    const build = (log: LogBuilder) =>
      log
        .appendTurn({ prompt: [imageBlock], context: 'Injected', steps: [{ reasoning: 'Plan', tools: TOOLS }, {}] })
        .appendCompaction('First summary')
        .appendTurn({ prompt: 'Continue', steps: [{ text: 'Done' }] })
        .appendCompaction('Second summary')
    const source = await home.addSession('source', { version, title: 'Title', build })
    const fork = await home.addSession('fork', { version, forkOf: source.log, build })
    const nestedFork = await home.addSession('nested-fork', { version, forkOf: fork.log })
    const blank = await home.addSession('blank', { version, prompt: null })
    const child = await home.addSession('child', { version, subagentOf: 'source' })
    for (const { id, directory } of [source, fork, nestedFork, blank])
      expect(await listDshErrors(directory), id).toEqual({})
    expect(await listDshErrors(child.directory)).toEqual(subagentErrors)
    const { events } = await getDshVerdict(source.directory, version === 4 ? '0.2.0' : '0.1.5')
    expect(events.filter(({ type }) => type === 'tool/result')).toHaveLength(TOOLS.length)
  })

  test("DSH accepts the benchmark's logs", async () => {
    const { home, projectDirectory } = createHome()
    const plans = planHome('small', projectDirectory)
    const subagentPlan = plans.find(({ header }) => header.origin)
    for (const [plan, targetBytes, expectedErrors] of [
      [plans[0], 40_000, {}],
      [subagentPlan, 4000, subagentErrors],
    ] as const) {
      const header = { ...plan.header, version }
      const directory = join(home.sessions, getRelativeSessionPath(header))
      mkdirSync(directory, { recursive: true })
      writeSession({ ...plan, header, targetBytes }, join(directory, formatLogName({ version, compressed: true })))
      expect(await listDshErrors(directory)).toEqual(expectedErrors)
    }
  })
})
