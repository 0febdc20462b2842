/** A home with several projects, and the API calls that move its sessions, for the specs that run the real DSH. */
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import type { TestHome } from '../../test/support/home.ts'
import type { Dsh } from './dsh.ts'

/** What `Dsh.listProjects` returns for the home of `addProjects`. DSH lists `Archived` too, and its page hides it. */
export const INITIAL_PROJECTS = ['project: Birch, Archived, Trashed, Alder', 'other: Yew, Willow', 'third: Oak, Maple']

/** Each session's id is its title in lower case. `stray` is in the directory of `other`, which does not list it. */
export async function addProjects(home: TestHome) {
  const paths = { other: home.createDirectory('other'), third: home.createDirectory('third') }
  const optionsByTitle = {
    Alder: {},
    Trashed: {},
    Archived: { archived: true },
    Birch: {},
    Child: { subagentOf: 'birch' },
    Willow: { cwd: paths.other },
    Yew: { cwd: paths.other },
    Stray: { cwd: paths.other, registered: false },
    Maple: { cwd: paths.third },
    Oak: { cwd: paths.third },
  }
  const sessions = {}
  for (const [title, options] of Object.entries(optionsByTitle)) {
    const { id, log } = await home.addSession(title.toLowerCase(), { title, ...options })
    const { createdAt, cwd } = log.header
    sessions[id] = { identity: { createdAt, cwd }, rows: { title: { ver: 1, seq: log.lines.length - 1, val: title } } }
  }
  const unit = { name: 'session_projcache', version: 3 }
  home.writeFile('storages/session_projcache.json', { unit, global: null, tables: { sessions } })
  return paths
}

/** Returns the new path. */
export function renameDirectory(home: TestHome, from: string, to: string) {
  renameSync(join(home.temporaryDirectory, from), join(home.temporaryDirectory, to))
  return join(home.temporaryDirectory, to)
}

/** Each call applies a plan, expects every result to be `done`, and returns the plan's id. */
export function createMoveClient(server) {
  async function applyWholePlan(path: string, body?: object): Promise<string> {
    const plan = await server.post(path, body)
    expect(plan.skipped).toEqual([])
    const outcomes = await server.applyPlan(plan)
    expect(outcomes).toEqual(Object.fromEntries(plan.included.map((id) => [id, 'done'])))
    return plan.id
  }
  return {
    relinkProject: (id: string, directory: string) => applyWholePlan('/projects/relink', { id, directory }),
    moveSessions: (ids: string[], directory: string) => applyWholePlan('/plans', { action: 'move', ids, directory }),
    undoPlan: (planId: string) => applyWholePlan(`/history/${planId}/undo`),
  }
}

/** Runs a turn in session `id`, and expects the model to get its earlier answer and `directory` as its directory. */
export async function expectContinues(dsh: Dsh, id: string, directory: string) {
  await dsh.runTurn(id, `Continue ${id}`)
  const request = JSON.stringify(dsh.model.requests.at(-1))
  for (const text of [`Answer of ${id}`, `Continue ${id}`, JSON.stringify(directory).slice(1, -1)])
    expect(request).toContain(text)
  expect((await dsh.listSessions()).find(({ sessionId }) => sessionId === id).cwd).toBe(directory)
}
