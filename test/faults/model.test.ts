/** Runs random command sequences on a home, and compares it with an in-memory model after each step. */
import { readFileSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readRegistry } from '../../server/dsh/metadata/registry.ts'
import { createHome, openApplication } from '../support/application.ts'
import { appendEvents } from '../support/home.ts'

/** Member ids by root id. Each member is a subagent of the preceding one. */
const FAMILIES = { a: ['a', 'a1', 'a2'], b: ['b', 'b1'], c: ['c'] }
const rootIdArbitrary = fc.constantFrom(...Object.keys(FAMILIES))
const memberIdArbitrary = fc.constantFrom(...Object.values(FAMILIES).flat())
const actionArbitrary = fc.constantFrom('trash', 'untrash', 'archive', 'unarchive', 'trash', 'untrash', 'delete')
const rootIdsArbitrary = fc.uniqueArray(rootIdArbitrary, { minLength: 1, maxLength: 2 })
const stepArbitrary = fc.oneof(
  { weight: 5, arbitrary: fc.tuple(fc.constant('runAction'), actionArbitrary, rootIdsArbitrary) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('createPlan'), actionArbitrary, rootIdsArbitrary) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('applyPlan')) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('appendTurn'), memberIdArbitrary) },
  { weight: 2, arbitrary: fc.tuple(fc.constant('togglePin'), memberIdArbitrary) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('restartApplication')) },
)

/** Returns the fields of a family's model state that `action` changes, or false if it has no effect. */
function getActionEffect(action: string, { location, archived, pinned }) {
  const isUnprotected = location === 'home' && !pinned.size
  return {
    archive: isUnprotected && !archived && { archived: true },
    unarchive: location === 'home' && archived && { archived: false },
    trash: isUnprotected && { location: 'trash' },
    untrash: location === 'trash' && { location: 'home' },
    delete: (isUnprotected || location === 'trash') && { location: 'nowhere' },
  }[action]
}

class ModelRunner {
  home = createHome()
  model = Object.fromEntries(
    Object.keys(FAMILIES).map((id) => [id, { location: 'home', archived: false, pinned: new Set(), appendCount: 0 }]),
  )
  sessions = {}
  api
  pendingPlan

  async setUp() {
    for (const family of Object.values(FAMILIES)) {
      for (const [index, id] of family.entries()) {
        const session = await this.home.addSession(id, { subagentOf: family[index - 1] })
        this.sessions[id] = { ...session, bytes: readFileSync(session.path), prompts: [`Prompt of ${id}`] }
      }
    }
    this.api = await openApplication(this.home)
  }

  computeFingerprint(id) {
    const { location, archived, appendCount } = this.model[id]
    return [location, archived, appendCount].join()
  }

  async createPlan(action, ids) {
    const targets = ids
      .filter((id) => getActionEffect(action, this.model[id]))
      .map((id) => [id, this.computeFingerprint(id)])
    this.pendingPlan = { action, targets, plan: await this.api.createPlan(action, ids) }
  }

  async applyPlan() {
    if (!this.pendingPlan) return
    const { action, targets, plan } = this.pendingPlan
    this.pendingPlan = undefined
    await this.api.applyPlan(plan)
    for (const [id, fingerprint] of targets)
      if (fingerprint === this.computeFingerprint(id))
        Object.assign(this.model[id], getActionEffect(action, this.model[id]))
  }

  async runAction(action, ids) {
    const previousPlan = this.pendingPlan
    await this.createPlan(action, ids)
    await this.applyPlan()
    // Each trash operation uses a new directory, which the model's fingerprint omits. A pending plan for a trashed
    // family that this action targets is therefore discarded.
    this.pendingPlan = previousPlan?.targets.some(
      ([id, fingerprint]) => ids.includes(id) && fingerprint.startsWith('trash'),
    )
      ? undefined
      : previousPlan
  }

  async appendTurn(id) {
    const [family, session] = [this.model[id[0]], this.sessions[id]]
    if (family.location !== 'home') return
    const prompt = `Prompt ${++family.appendCount}`
    await appendEvents(session, (log) => log.appendTurn({ prompt }))
    Object.assign(session, { bytes: readFileSync(session.path), prompts: [...session.prompts, prompt] })
  }

  togglePin(id) {
    const { location, archived, pinned } = this.model[id[0]]
    if (location !== 'home' || archived) return
    if (!pinned.delete(id)) pinned.add(id)
    const registry = this.home.readRegistry()
    registry.global.pinnedSessionIds = Object.values(this.model).flatMap((family) => [...family.pinned])
    this.home.writeFile('storages/workspace.json', registry)
  }

  async restartApplication() {
    await this.api.close()
    this.api = await openApplication(this.home)
    this.pendingPlan = undefined
  }

  async verifyState() {
    const { model, api } = this
    const listRootIds = (location) => Object.keys(model).filter((id) => model[id].location === location)
    const listMemberIds = (location) => listRootIds(location).flatMap((id) => FAMILIES[id])
    const { problems, workspaces, archived, pinned } = readRegistry(this.home.home)
    expect(problems).toEqual([])
    expect(workspaces.get('workspace-1').sessionIds.toSorted()).toEqual(listRootIds('home'))
    expect([...archived].sort()).toEqual(listRootIds('home').filter((id) => model[id].archived))
    expect(pinned).toEqual(new Set(Object.values(model).flatMap((family) => [...family.pinned])))
    expect([await api.listIds(), await api.listIds({ state: 'trash' })]).toEqual([
      listMemberIds('home'),
      listMemberIds('trash'),
    ])

    const existingIds = [...listMemberIds('home'), ...listMemberIds('trash')]
    const logs = Object.entries(this.home.readFiles({ includeState: true })).filter(([path]) => path.endsWith('.zstd'))
    expect(logs.map(([, bytes]) => bytes.toString('hex')).sort()).toEqual(
      existingIds.map((id) => this.sessions[id].bytes.toString('hex')).sort(),
    )
    for (const id of existingIds) {
      const { items } = await api.get(`/sessions/${id}/messages`)
      expect(items.flatMap(({ role, text }) => (role === 'user' ? text : []))).toEqual(this.sessions[id].prompts)
    }
  }
}

test('no data is lost, no protected session changes, and the registry always passes DSH’s checks', {
  timeout: 300_000,
}, async () => {
  const property = fc.property(fc.array(stepArbitrary, { minLength: 10, maxLength: 20 }), async (steps) => {
    const runner = new ModelRunner()
    await runner.setUp()
    try {
      for (const [methodName, ...args] of steps) {
        await runner[methodName](...args)
        await runner.verifyState()
      }
    } finally {
      await runner.api.close()
    }
  })
  await fc.assert(property, { seed: 1, numRuns: 15 })
})
