/**
 * A small home with every kind of record, the changes that tests interrupt in it, and the invariants after recovery.
 */
import { deepStrictEqual, ok, rejects } from 'node:assert'
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { readRegistry } from '../../../server/dsh/metadata/registry.ts'
import { TestHome } from '../../support/home.ts'
import { MAIN_SCRIPT_PATH, startServer } from '../../support/server.ts'

export const FAMILY_IDS = ['parent', 'child']
export const SECRET = 'xylophonequartz'
export const OTHER_VOLUME = ['/dev/shm'].find(
  (directory) => existsSync(directory) && statSync(directory).dev !== statSync(tmpdir()).dev,
)

const REGISTRY_PATH = 'storages/workspace.json'
const STATE_FILE_PATTERN =
  /^(catalog\.sqlite.*|history\.jsonl|ledger\.json|lock|owner\.json|reserve|token|repairs.*|incoming|journal|trash)$/

/**
 * Returns the bytes of every file and null for every directory, by relative path. Follows symbolic links, because the
 * sessions root may be one.
 */
export function readTree(root: string, relativePath = ''): Record<string, Buffer | null> {
  const entries = readdirSync(join(root, relativePath)).flatMap((name) => {
    const path = relativePath ? `${relativePath}/${name}` : name
    if (statSync(join(root, path)).isDirectory()) return [[path, null], ...Object.entries(readTree(root, path))]
    return [[path, readFileSync(join(root, path))]]
  })
  return Object.fromEntries(entries)
}

/** Returns DSH's files. JSON is parsed, so that key order does not affect comparisons. */
function readDshFiles({ home }: TestHome) {
  const entries = Object.entries({ ...readTree(home.root, 'sessions'), ...readTree(home.root, 'storages') })
  return Object.fromEntries(entries.map(([path, bytes]) => [path, path.endsWith('.json') ? JSON.parse(bytes) : bytes]))
}

/** Makes `home` a copy of `sourceRoot`. Its sessions root stays, since it may be a link to another volume. */
function replaceHomeContent({ home: { root, sessions } }: TestHome, sourceRoot: string) {
  const listPaths = (directory: string) => readdirSync(directory).map((name) => join(directory, name))
  for (const path of [...listPaths(sessions), ...listPaths(root)])
    if (path !== sessions) rmSync(path, { recursive: true })
  for (const name of readdirSync(sourceRoot)) {
    const destination = name === 'sessions' ? realpathSync(sessions) : join(root, name)
    cpSync(join(sourceRoot, name), destination, { recursive: true, dereference: true, preserveTimestamps: true })
  }
}

export const buildKillOptions = (env: Record<string, string>) => ({
  env,
  command: [process.execPath, '--import', new URL('kill.mjs', import.meta.url).href, MAIN_SCRIPT_PATH],
})

const findRegistryFindingId = async (api) =>
  (await api.get('/health')).findings.find(({ fix }) => fix === 'repair-registry')?.id

/** `setupAction` runs first, without injected faults. */
const CHANGES = {
  trash: { createPlan: (api) => api.createPlan('trash', ['parent']) },
  'put back': { setupAction: 'trash', createPlan: (api) => api.createPlan('untrash', ['parent']) },
  delete: { createPlan: (api) => api.createPlan('delete', ['parent']) },
  'delete from the trash': { setupAction: 'trash', createPlan: (api) => api.createPlan('delete', ['parent']) },
  import: { setupAction: 'delete', createPlan: (api, { exportArchive }) => api.post('/imports', exportArchive) },
  'registry repair': {
    createPlan: async (api) => api.post('/health/plans', { finding: await findRegistryFindingId(api) }),
  },
}
export type Change = keyof typeof CHANGES
export const ALL_CHANGES = Object.keys(CHANGES) as Change[]

export class FaultFixture {
  readonly #change: Change
  readonly #homes: TestHome[] = []
  readonly #volumes: string[] = []
  readonly #crossVolume: boolean
  #initialHome: TestHome
  #originalFiles
  exportArchive: Buffer

  /** `crossVolume` puts the sessions root on another volume. */
  constructor(change: Change, crossVolume = false) {
    this.#change = change
    this.#crossVolume = crossVolume
  }

  async prepare() {
    const home = new TestHome()
    this.#homes.push(home)
    this.#initialHome = home
    await home.addSession('before')
    await home.addSession('parent', { title: SECRET, prompt: SECRET, archived: true })
    await home.addSession('child', { subagentOf: 'parent', prompt: SECRET })
    await home.addSession('after')
    const buildRecord = (val) => ({ identity: { createdAt: 1 }, rows: { title: { ver: 1, seq: 1, val } } })
    const buildUnit = (name, version, sessions) => ({ unit: { name, version }, global: null, tables: { sessions } })
    home.writeFile(
      'storages/session_projcache.json',
      buildUnit('session_projcache', 3, { parent: buildRecord(SECRET), after: buildRecord('A') }),
    )
    home.writeFile('storages/session_projcache/sessions/child.json', { version: 7, record: buildRecord(SECRET) })
    this.#originalFiles = readDshFiles(home)

    const { setupAction } = CHANGES[this.#change]
    if (setupAction) {
      const server = await startServer(['--home', home.home.root])
      this.exportArchive = await server.downloadExport(['parent'], 'zip')
      await server.runAction(setupAction, ['parent'])
      await server.stop()
    }
    if (this.#change === 'registry repair') {
      const registry = home.readRegistry()
      registry.global.workspaceIds.push('workspace-1')
      home.writeFile(REGISTRY_PATH, registry)
    }
    return this
  }

  /** Returns a copy of `source`, which defaults to the home before the change. */
  copyHome(source = this.#initialHome): TestHome {
    const home = new TestHome()
    this.#homes.push(home)
    const { sessions } = home.home
    if (this.#crossVolume) {
      this.#volumes.push(mkdtempSync(join(OTHER_VOLUME, 'attic-test-')))
      rmSync(sessions, { recursive: true })
      symlinkSync(this.#volumes.at(-1), sessions)
    }
    replaceHomeContent(home, source.home.root)
    return home
  }

  async planChange(api) {
    await api.get('/ready')
    return CHANGES[this.#change].createPlan(api, this)
  }

  /** Kills the built command after its write number `step` to a path that matches `pathPattern`. Returns the home. */
  async killAtStep(step: number, { pathPattern = '' } = {}) {
    const home = this.copyHome()
    const options = buildKillOptions({ KILL_AFTER: `${step}`, KILL_ON: pathPattern })
    const server = await startServer(['--home', home.home.root], options)
    await rejects(server.applyPlan(await this.planChange(server)), (error) => !error.status)
    await server.exited
    return home
  }

  /**
   * Yields the home as a kill leaves it after each write of the built command to a path that matches `pathPattern`.
   * One run captures every step. With `crashedHome`, the command only runs startup recovery, on a copy of that home.
   */
  async *replayCrashImages({ pathPattern = '', crashedHome = undefined as TestHome } = {}) {
    const home = this.copyHome(crashedHome)
    const imageDirectory = home.createDirectory('images')
    const options = buildKillOptions({
      IMAGE_SOURCE: home.home.root,
      IMAGE_DIRECTORY: imageDirectory,
      KILL_ON: pathPattern,
      KILL_FROM: crashedHome ? 'start' : 'apply',
    })
    const server = await startServer(['--home', home.home.root], options)
    await (crashedHome ? server.get('/ready') : server.applyPlan(await this.planChange(server)))
    // Later writes are not part of the change.
    const imageCount = readdirSync(imageDirectory).length
    await server.stop()
    ok(imageCount > 0, 'nothing was interrupted')
    for (let step = 1; step <= imageCount; step++) {
      // At its original path, since the catalog of a moved home would be rebuilt.
      replaceHomeContent(home, join(imageDirectory, String(step)))
      yield home
    }
  }

  /**
   * Asserts the invariants of a restarted `home`, and returns the family's location. Restores the family if it is in
   * the trash.
   */
  async verifyHome(home: TestHome, api): Promise<string> {
    if (this.#change === 'registry repair' && readRegistry(home.home).problems.length) {
      deepStrictEqual(home.readRegistry(), this.#initialHome.readRegistry())
      await api.applyPlan(await this.planChange(api))
    }
    deepStrictEqual(readRegistry(home.home).problems, [])
    const [live, trashed] = [await api.listSessions(), await api.listSessions({ state: 'trash' })]
    deepStrictEqual(
      [...live, ...trashed].flatMap(({ issues }) => issues),
      [],
    )
    const listLocations = (id) =>
      [live, trashed].flatMap((rows, index) => (rows.some((row) => row.id === id) ? ['home', 'trash'][index] : []))
    const [location, childLocation] = FAMILY_IDS.map((id) => listLocations(id).join() || 'nowhere')
    // Each session is imported independently of its family.
    if (this.#change !== 'import') deepStrictEqual(childLocation, location)
    deepStrictEqual((await api.get('/status')).pendingCleanup, 0)

    if (location !== 'home' && childLocation !== 'home') {
      const leftoverEntries = Object.entries(readDshFiles(home)).filter((entry) =>
        /"(parent|child)"|\/(parent|child)/.test(JSON.stringify(entry)),
      )
      deepStrictEqual(leftoverEntries, [])
    }
    if (location === 'trash')
      deepStrictEqual(await api.runAction('untrash', ['parent']), { parent: 'done', child: 'done' })
    const currentFiles = readDshFiles(home)
    if (location === 'nowhere' || this.#change === 'import')
      await this.#verifyDeletedOrImported(home, api, currentFiles, location)
    else deepStrictEqual(currentFiles, this.#originalFiles)
    const statePaths = readdirSync(home.home.attic, { recursive: true })
    deepStrictEqual(
      [
        ...statePaths.filter((path) => !STATE_FILE_PATTERN.test(path)),
        ...[...statePaths, ...Object.keys(currentFiles)].filter((path) => path.includes('.attic')),
      ],
      [],
    )
    return location
  }

  async #verifyDeletedOrImported(home: TestHome, api, currentFiles, location: string) {
    const sessionIds = currentFiles[REGISTRY_PATH].tables.workspaces['workspace-1'].sessionIds
    deepStrictEqual(sessionIds, [...(location === 'home' ? ['parent'] : []), 'after', 'before'])
    for (const [path, bytes] of Object.entries(this.#originalFiles))
      if (/\/(before|after)\//.test(path)) deepStrictEqual(currentFiles[path], bytes)
    const importedIds = (await api.listIds()).filter((id) => FAMILY_IDS.includes(id))
    for (const id of importedIds) deepStrictEqual((await api.get(`/sessions/${id}/messages`)).total, 2)
    if (importedIds.length) return
    await api.get('/ready')
    const filesWithSecret = Object.entries(readTree(home.home.root)).filter(([, bytes]) => bytes?.includes(SECRET))
    deepStrictEqual(
      filesWithSecret.map(([path]) => path),
      [],
    )
  }

  remove() {
    for (const home of this.#homes) home.remove()
    for (const directory of this.#volumes) rmSync(directory, { recursive: true, force: true })
  }
}

/** The family's valid locations after an interrupted change: the source or the destination. */
export const ALLOWED_LOCATIONS: Record<Change, string[]> = {
  trash: ['home', 'trash'],
  'put back': ['trash', 'home'],
  delete: ['home', 'nowhere'],
  'delete from the trash': ['trash', 'nowhere'],
  import: ['nowhere', 'home'],
  'registry repair': ['home'],
}
