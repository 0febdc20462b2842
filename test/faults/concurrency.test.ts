import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readRegistry } from '../../server/dsh/metadata/registry.ts'
import { createHome, openApplication } from '../support/application.ts'
import { runAtticCommand, startServer } from '../support/server.ts'
import { injectFailure } from './support/inject-failure.ts'

async function createHomeWithSessions(ids: string[]) {
  const home = createHome()
  const directories = {}
  for (const id of ids) directories[id] = (await home.addSession(id)).directory
  return { home, directories }
}

test('concurrently applied plans are serialized, and each is revalidated', async () => {
  const { home } = await createHomeWithSessions(['a', 'b', 'c', 'd'])
  const { createPlan, applyPlan, listIds } = await openApplication(home)
  const plans = await Promise.all([
    createPlan('trash', ['a', 'b']),
    createPlan('delete', ['b', 'c']),
    createPlan('archive', ['a', 'c', 'd']),
    createPlan('trash', ['a', 'd']),
  ])
  expect(await Promise.all(plans.map(applyPlan))).toEqual([
    { a: 'done', b: 'done' },
    { b: 'changed', c: 'done' },
    { a: 'in-trash', c: 'not-found', d: 'done' },
    { a: 'done', d: 'changed' },
  ])
  expect([await listIds({ state: 'archived' }), await listIds({ state: 'trash' })]).toEqual([['d'], ['a', 'b']])
  expect(readRegistry(home.home).problems).toEqual([])
})

describe('multiple dsh-attic processes', () => {
  async function startHomeServer({ home }) {
    const server = await startServer(['--home', home.root])
    onTestFinished(server.kill)
    return server
  }

  test('that start concurrently print the same link, and all except the lock owner exit', async () => {
    const { home } = await createHomeWithSessions(['a'])
    const servers = await Promise.all([startHomeServer(home), startHomeServer(home), startHomeServer(home)])
    const secondaryServers = servers.filter(({ output }) => output.stdout.includes('already serving'))
    expect(new Set(servers.map(({ link }) => link)).size).toBe(1)
    expect(await Promise.all(secondaryServers.map(({ exited }) => exited))).toEqual([0, 0])
    expect(await servers[0].listIds()).toEqual(['a'])
  })

  test('acquire the home lock after its owner is killed', async () => {
    const { home } = await createHomeWithSessions(['a'])
    await (await startHomeServer(home)).kill()
    const { link, runAction } = await startHomeServer(home)
    expect(await runAction('trash', ['a'])).toEqual({ a: 'done' })
    expect((await runAtticCommand(['--home', home.home.root, '--no-open'])).stdout).toContain(link)
  })
})

describe('a DSH that starts', () => {
  /** Spawns an idle process with DSH's command line and `home` as DSH_HOME. Returns a function that stops it. */
  async function spawnDshProcess(home) {
    const script = home.writeFile('../bin/dsh', 'console.log(); setInterval(() => {}, 1000)')
    const child = spawn(process.execPath, [script, 'web'], { env: { DSH_HOME: home.home.root } })
    const closePromise = once(child, 'close')
    const stopDsh = () => Promise.all([child.kill(), closePromise])
    onTestFinished(stopDsh)
    await once(child.stdout, 'data')
    return stopDsh
  }

  test.each(['archive', 'trash', 'delete'])('between planning and applying blocks %s', async (action) => {
    const { home } = await createHomeWithSessions(['a'])
    const { createPlan, applyPlan } = await openApplication(home)
    const plan = await createPlan(action, ['a'])
    const before = home.readFiles()
    await spawnDshProcess(home)
    expect([await applyPlan(plan), home.readFiles()]).toEqual([{ a: 'dsh-running' }, before])
  })

  test('during a slow batch blocks the remaining families, and registry cleanup is deferred until it exits', async () => {
    const { home, directories } = await createHomeWithSessions(['a', 'b'])
    const { runAction, get } = await openApplication(home, { resident: true })
    const before = home.readRegistry()
    vi.useFakeTimers({ toFake: ['performance'] })
    onTestFinished(() => vi.useRealTimers())
    let stopDsh
    injectFailure(async (name, [path]) => {
      if (name !== 'rename' || path !== directories.a) return
      stopDsh = await spawnDshProcess(home)
      vi.advanceTimersByTime(60_000)
    })
    expect(await runAction('trash', ['a', 'b'])).toEqual({ a: 'done', b: 'dsh-changed' })
    vi.useRealTimers()
    expect([existsSync(directories.b), home.readRegistry(), (await get('/status')).pendingCleanup]).toEqual([
      true,
      before,
      1,
    ])
    await stopDsh()
    await expect
      .poll(() => home.readRegistry().tables.workspaces['workspace-1'].sessionIds, { timeout: 20_000 })
      .toEqual(['b'])
  })
})
