/** Runs the whole server in this process on a temporary home. Tests call it through its HTTP API. */
import { mkdirSync } from 'node:fs'
import { basename } from 'node:path'
import { onTestFinished } from 'vitest'
import { Application } from '../../server/app/application.ts'
import { Indexer } from '../../server/catalog/indexer.ts'
import { createApp } from '../../server/http/app.ts'
import { createApiClient } from './api.ts'
import { TestHome } from './home.ts'

export const TOKEN = 'test-token'
export const HOST = '127.0.0.1:3180'

export function createHome(name?: string) {
  const home = new TestHome(name)
  onTestFinished(() => home.remove())
  return home
}

const startInProcessIndexer = (home, { onUpdate }) => ({ indexer: new Indexer(home, onUpdate), stop() {} })

/** The module is imported on first use, so a test that diagnoses nothing does not load DSH's libraries. */
export function createInProcessDiagnoser() {
  let diagnoser
  const createMethod =
    (name: string) =>
    async (...args) => {
      diagnoser ??= import('../../server/catalog/diagnosis/diagnoser.ts').then((module) => module.createDiagnoser())
      return (await diagnoser)[name](...args)
    }
  return {
    diagnoseSession: createMethod('diagnoseSession'),
    repairSession: createMethod('repairSession'),
    async close() {},
  }
}

/** Without `diagnoseInBackground`, logs are diagnosed only by `waitUntilDiagnosed` and by a repair. */
export async function openApplication(
  testHome: TestHome,
  {
    resident = false,
    home = testHome.home,
    startIndexer = startInProcessIndexer,
    diagnoser = createInProcessDiagnoser(),
    diagnoseInBackground = false,
  } = {},
) {
  mkdirSync(home.attic, { recursive: true })
  const application = new Application(home, {
    resident,
    startIndexer,
    diagnoser,
    diagnoseInBackground,
  })
  const app = createApp(application, {
    token: TOKEN,
    pageDirectory: testHome.createDirectory('page'),
    commands: { cron: '', mcp: '', plugin: '' },
  })
  let closePromise: Promise<void> | undefined
  const close = () => (closePromise ??= application.close())
  onTestFinished(close)

  const request = async (path: string, { remoteAddress = '127.0.0.1', headers = {}, ...init } = {}) =>
    app.request(
      `http://${HOST}${path}`,
      { ...init, headers: { host: HOST, authorization: `Bearer ${TOKEN}`, ...headers } },
      { incoming: { socket: { remoteAddress } } },
    )
  const syncCatalog = () => application.sessionCache.indexer.indexLocations('all')
  const waitUntilDiagnosed = () => syncCatalog().then(() => application.diagnosisService.waitUntilDiagnosed())

  await application.recovered
  await syncCatalog()
  return { application, close, syncCatalog, waitUntilDiagnosed, ...createApiClient(request) }
}

export const listIssueCodes = (row) => row.issues.map(({ code }) => code)

/**
 * Returns the files under the home, including `attic/`, that contain `text`. Skips `reserve`, whose random bytes can
 * match any short string.
 */
export const findFilesContaining = (home: TestHome, text: string | Buffer) =>
  Object.entries(home.readFiles({ includeState: true })).flatMap(([path, content]) =>
    content.includes(text) && basename(path) !== 'reserve' ? [path] : [],
  )

export const buildCacheRecord = (title: string, createdAt = 1) => ({
  identity: { createdAt },
  rows: { title: { ver: 1, seq: 1, val: title } },
})

export const writeProjectionCache = (home: TestHome, sessions: object) =>
  home.writeFile('storages/session_projcache.json', {
    unit: { name: 'session_projcache', version: 3 },
    global: null,
    tables: { sessions },
  })
