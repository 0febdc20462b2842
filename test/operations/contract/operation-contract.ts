/** The guarantees of every operation. `registry.test.ts` fails for an operation whose test does not run them. */
import { globSync, readdirSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { FileAdapter } from '../../../server/dsh/adapters/file-adapter.ts'
import { DshDetector } from '../../../server/dsh/runtime/detector.ts'
import { ALL_PROTECTIONS, type Protection } from '../../../server/model/protection.ts'
import { createReason } from '../../../server/model/reason.ts'
import { buildCacheRecord, createHome, openApplication, writeProjectionCache } from '../../support/application.ts'
import type { TestHome } from '../../support/home.ts'
import { captureCrashImages } from './crash-images.ts'

type Api = Awaited<ReturnType<typeof openApplication>>
type Sessions = Record<'parent' | 'child' | 'other', Awaited<ReturnType<TestHome['addSession']>>>
export type ContractFixture = { home: TestHome; api: Api; sessions: Sessions }

export interface ContractScenario {
  /** The `action` of its plans and its history entries. */
  action: string
  /** The ids that its plan includes. */
  expectedIds: string[]
  /** Those that must skip it when they apply to `parent`. No other may. */
  protections: Protection[]
  /** The reason while DSH runs without the bridge. Null if it is applied regardless. */
  dshRunningCode?: string | null
  /** Gives the operation work to do in a home with `parent`, its subagent `child`, and `other`. */
  prepare?(fixture: ContractFixture): Promise<unknown>
  /** `prepared` is the result of `prepare`. */
  createPlan(api: Api, prepared): Promise<{ id: string; confirm?: string; undo?: object }>
  /** Changes what was planned, so that the apply must skip it with `changedCode`. */
  changeTarget(fixture: ContractFixture, prepared): Promise<unknown>
  changedCode?: string
  /** The outcome of a second plan that was made before the first was applied. */
  repeatedOutcome?: string
  /** Whether it must skip a session that DSH refuses to unload. */
  takesHold?: boolean
  needsPhrase?: boolean
  /** Whether its plan has an `undo`, which must restore the state before it. */
  hasUndo?: boolean
  /** False if a crash may leave it partly done, for a repeat to finish. */
  isAtomic?: boolean
  /** What it changes besides DSH's files and the trash, if anything. */
  readExtraState?(api: Api): Promise<unknown>
}

/** Replaces fields of every detected state of DSH. */
function overrideDshState(overrides: object) {
  const { detectState } = DshDetector.prototype
  vi.spyOn(DshDetector.prototype, 'detectState').mockImplementation(async function () {
    return { ...(await detectState.call(this)), ...overrides }
  })
}

function refuseHolds() {
  vi.spyOn(FileAdapter.prototype, 'acquireHold').mockImplementation(async (families) => ({
    refused: new Map(families.flat().map(({ id }) => [id, createReason('in-use')])),
    async release() {},
  }))
}

const PROTECT_PARENT: Record<Protection, (home: TestHome) => unknown> = {
  running: () => overrideDshState({ activity: new Map([['parent', 'running']]) }),
  open: () => overrideDshState({ activity: new Map([['parent', 'open']]) }),
  pinned(home) {
    const registry = home.readRegistry()
    registry.global.pinnedSessionIds = ['parent']
    home.writeFile('storages/workspace.json', registry)
  },
  scheduled: (home) => home.writeFile('storages/schedule.json', { tables: { tasks: { 1: { sessionId: 'parent' } } } }),
}

function parseIfJson(path: string, content: Buffer) {
  try {
    return path.endsWith('.json') ? JSON.parse(content.toString()) : content
  } catch {
    // A scenario may damage a file on purpose. It is then compared as bytes.
    return content
  }
}

export function describeOperationContract(title: string, scenario: ContractScenario) {
  const { action, expectedIds, protections, createPlan, isAtomic = true } = scenario
  const expectAll = (outcome: string) => Object.fromEntries(expectedIds.map((id) => [id, outcome]))

  async function readState(home: TestHome, api: Api) {
    await api.syncCatalog()
    return {
      files: Object.fromEntries(
        Object.entries(home.readFiles()).map(([path, bytes]) => [path, parseIfJson(path, bytes)]),
      ),
      trashIds: await api.listIds({ state: 'trash' }),
      extra: await scenario.readExtraState?.(api),
    }
  }

  async function createFixture() {
    const home = createHome()
    const sessions = {
      other: await home.addSession('other'),
      parent: await home.addSession('parent'),
      child: await home.addSession('child', { subagentOf: 'parent' }),
    }
    writeProjectionCache(home, { parent: buildCacheRecord('Parent'), other: buildCacheRecord('Other') })
    const fixture = { home, sessions, api: await openApplication(home) }
    const prepared = await scenario.prepare?.(fixture)
    await fixture.api.syncCatalog()
    return { ...fixture, prepared, planOperation: () => createPlan(fixture.api, prepared) }
  }

  /** `causeSkip` runs before or after the plan is made. The apply must then change nothing. */
  async function expectSkipped(timing: string, causeSkip: (fixture) => unknown, expectedCode: string) {
    const fixture = await createFixture()
    const { home, api, planOperation } = fixture
    const earlierPlan = timing === 'after' ? await planOperation() : undefined
    await causeSkip(fixture)
    const stateBefore = await readState(home, api)
    expect(await api.applyPlan(earlierPlan ?? (await planOperation()))).toEqual(expectAll(expectedCode))
    expect(await readState(home, api)).toEqual(stateBefore)
  }

  describe(title, () => {
    afterEach(() => void vi.restoreAllMocks())

    test('changes nothing until it is applied, and is then recorded in the history', async () => {
      const { home, api, planOperation } = await createFixture()
      const stateBefore = await readState(home, api)
      const plan = await planOperation()
      expect(await readState(home, api)).toEqual(stateBefore)
      expect(await api.applyPlan(plan)).toEqual(expectAll('done'))
      expect(await readState(home, api)).not.toEqual(stateBefore)
      const [entry] = (await api.get('/history')).items
      expect(entry).toMatchObject({ planId: plan.id, action, by: 'page', counts: { done: expectedIds.length } })
      expect(entry.results.map(({ id }) => id)).toEqual(expectedIds)
    })

    const timings = protections.length || scenario.dshRunningCode !== null ? ['before', 'after'] : []
    describe.each(timings)('is skipped if, %s the plan,', (timing) => {
      test.each(protections)('a session becomes %s', (protection) =>
        expectSkipped(timing, ({ home }) => PROTECT_PARENT[protection](home), protection),
      )
      if (scenario.dshRunningCode !== null)
        test('DSH starts without the bridge', () =>
          expectSkipped(
            timing,
            () => overrideDshState({ status: 'running', access: { refusal: 'dsh-running' } }),
            scenario.dshRunningCode ?? 'dsh-running',
          ))
    })

    if (scenario.dshRunningCode === null)
      test('is applied while DSH runs without the bridge', async () => {
        const { api, planOperation } = await createFixture()
        overrideDshState({ status: 'running', access: { refusal: 'dsh-running' } })
        expect(await api.applyPlan(await planOperation())).toEqual(expectAll('done'))
      })

    const otherProtections = ALL_PROTECTIONS.filter((protection) => !protections.includes(protection))
    test.each(otherProtections)('is not blocked by a session that is %s', async (protection) => {
      const { home, api, planOperation } = await createFixture()
      PROTECT_PARENT[protection](home)
      expect(await api.applyPlan(await planOperation())).toEqual(expectAll('done'))
    })

    test('is skipped if its target changes after the plan', () =>
      expectSkipped(
        'after',
        (fixture) => scenario.changeTarget(fixture, fixture.prepared),
        scenario.changedCode ?? 'changed',
      ))

    if (scenario.takesHold)
      test('is skipped if another process holds the session', () => expectSkipped('after', refuseHolds, 'in-use'))

    test(scenario.needsPhrase ? 'needs its phrase' : 'needs no phrase', async () => {
      const { api, planOperation } = await createFixture()
      const { id } = await planOperation()
      const outcome = await api.applyPlan({ id, confirm: 'wrong' }).catch((error) => error.code)
      expect(outcome).toEqual(scenario.needsPhrase ? 'not-confirmed' : expectAll('done'))
    })

    test(scenario.hasUndo ? 'is reversed by the undo of its plan' : 'has no undo in its plan', async () => {
      const { home, api, planOperation } = await createFixture()
      const stateBefore = await readState(home, api)
      const plan = await planOperation()
      expect(plan.undo !== undefined).toBe(scenario.hasUndo === true)
      if (!plan.undo) return
      await api.applyPlan(plan)
      expect(await api.applyPlan(await api.post('/plans', { ...plan.undo, ids: expectedIds }))).toEqual(
        expectAll('done'),
      )
      expect(await readState(home, api)).toEqual(stateBefore)
    })

    test('is idempotent', async () => {
      const { home, api, planOperation } = await createFixture()
      const [plan, secondPlan] = [await planOperation(), await planOperation()]
      await api.applyPlan(plan)
      const stateAfter = await readState(home, api)
      const historyAfter = await api.get('/history')
      expect([await api.applyPlan(plan), await api.get('/history')]).toEqual([expectAll('done'), historyAfter])
      expect(await api.applyPlan(secondPlan)).toEqual(expectAll(scenario.repeatedOutcome ?? 'done'))
      expect(await readState(home, api)).toEqual(stateAfter)
    })

    test('is completed or rolled back after a kill at any point, and a repeat gives the same result', async () => {
      const { home, api, prepared, planOperation } = await createFixture()
      const plan = await planOperation()
      const stateBefore = await readState(home, api)
      const images = await captureCrashImages(home, () => api.applyPlan(plan))
      const stateAfter = await readState(home, api)
      expect(images.length).toBeGreaterThan(1)

      for (const [index, image] of images.entries()) {
        const label = `kill point ${index + 1} of ${images.length}`
        const wasJournalled =
          globSync(['attic/journal/*.json', 'attic/moves/*.pending.json'], { cwd: image.home.root }).length > 0
        const restarted = await openApplication(image)
        const recoveredState = await readState(image, restarted)
        if (!isDeepStrictEqual(recoveredState, stateAfter)) {
          if (isAtomic) expect(recoveredState, label).toEqual(stateBefore)
          await restarted.applyPlan(await createPlan(restarted, prepared))
          expect(await readState(image, restarted), label).toEqual(stateAfter)
        } else if (wasJournalled) {
          expect((await restarted.get('/history')).items[0], label).toMatchObject({ planId: plan.id, action })
        }
        await restarted.close()
        const leftovers = readdirSync(image.home.root, { recursive: true }).filter((path) =>
          /\.attic[-~]|journal.+|incoming.+|pending\.json/.test(path),
        )
        expect(leftovers, label).toEqual([])
      }
    })
  })
}
