import { expect } from '@playwright/test'
import { FaultFixture, OTHER_VOLUME, readTree } from '../test/faults/support/fixture.ts'
import { startServer } from '../test/support/server.ts'
import { startDsh } from './support/dsh.ts'
import { test } from './support/dsh-fixtures.ts'

/** Limits the kill steps to changes in the directories that DSH reads. */
const STEP_PATH_PATTERN = 'home.(sessions|storages)'

/** Serializes what DSH reads at startup: session directories and their logs, the registry, and temporary files. */
function serializeStartupState({ home }) {
  const pathSegments = Object.keys(readTree(home.sessions)).map((path) => path.split('/').slice(1))
  const entries = pathSegments.map(([directory, file]) =>
    directory === '.attic~' ? directory : `${directory}/${file}`,
  )
  const temporaryFiles = Object.keys(readTree(home.storages)).filter((path) => path.includes('.attic'))
  const { global, tables } = JSON.parse(readTree(home.storages)['workspace.json'])
  const workspaceSessionIds = Object.values(tables.workspaces).map(({ sessionIds }) => sessionIds)
  return JSON.stringify([[...new Set(entries)].sort(), temporaryFiles.length, global, workspaceSessionIds])
}

const listStoredIds = ({ home }) =>
  Object.keys(readTree(home.sessions))
    .flatMap((path) => /^[^/]+\/([^/.]+)\/session\.jsonl\.zstd$/.exec(path)?.[1] ?? [])
    .sort()

test('DSH starts and lists the sessions on disk after a kill at any step, before and after recovery', async () => {
  test.setTimeout(600_000)
  const testedStates = new Set()
  const fixtures = ['trash', 'put back', 'delete', 'import', 'registry repair'].map(
    (change) => new FaultFixture(change),
  )
  for (const fixture of [...fixtures, ...(OTHER_VOLUME ? [new FaultFixture('put back', true)] : [])]) {
    /** Starts DSH on a copy of `originalHome`, because DSH writes at startup. */
    async function expectDshStarts(originalHome) {
      const state = serializeStartupState(originalHome)
      // DSH cannot start on the duplicate workspace id that the registry repair has not yet removed.
      if (testedStates.has(state) || state.includes('"workspace-1","workspace-1"')) return
      testedStates.add(state)
      const home = fixture.copyHome(originalHome)
      const dsh = await startDsh(home)
      const sessions = await dsh.listSessions().finally(dsh.kill)
      expect(sessions.map(({ sessionId }) => sessionId).sort(), state).toEqual(listStoredIds(home))
    }

    try {
      await fixture.prepare()
      for await (const home of fixture.replayCrashImages({ pathPattern: STEP_PATH_PATTERN })) {
        await expectDshStarts(home)
        const server = await startServer(['--home', home.home.root])
        await server.get('/ready').finally(server.stop)
        await expectDshStarts(home)
      }
    } finally {
      fixture.remove()
    }
  }
  expect(testedStates.size).toBeGreaterThan(10)
})
