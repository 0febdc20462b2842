import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { encodeLog } from '../../../server/demo/log-builder.ts'
import { getAttachmentPath, parseAttachmentDigest } from '../../../server/dsh/attachments.ts'
import { createError } from '../../../server/model/error.ts'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { ALL_RELEASES, appendUnknownEvent, openDiagnosedApplication } from '../../support/diagnosis.ts'
import { appendEvents } from '../../support/home.ts'
import { writeAttachment } from '../../support/zip.ts'

describe('the cache', () => {
  test('survives a restart and a move to the trash, and a delete leaves nothing of it', async () => {
    const home = createHome()
    await home.addSession('good')
    await home.addSession('bad', { build: appendUnknownEvent })
    const first = await openDiagnosedApplication(home)
    expect(first.diagnosedIds.sort()).toEqual(['bad', 'good'])
    await first.close()

    const { diagnosedIds, findRow, runAction, waitUntilDiagnosed } = await openDiagnosedApplication(home)
    expect(await findRow('bad')).toMatchObject({ refusedBy: ALL_RELEASES })
    await runAction('trash', ['bad'])
    await waitUntilDiagnosed()
    expect(await findRow('bad', { state: 'trash' })).toMatchObject({ refusedBy: ALL_RELEASES, issues: [] })
    expect(diagnosedIds).toEqual([])
    expect(findFilesContaining(home, 'notes/added')).not.toEqual([])
    await runAction('delete', ['bad'])
    expect(findFilesContaining(home, 'notes/added')).toEqual([])
  })

  test('keeps the verdict during an append, and drops it when the log is replaced', async () => {
    const home = createHome()
    const session = await home.addSession('a', { build: appendUnknownEvent })
    const { get, findRow, syncCatalog, waitUntilDiagnosed, getReport } = await openDiagnosedApplication(home)

    await appendEvents(session, (log) => log.appendTitle('Longer'))
    await syncCatalog()
    expect(await findRow('a')).toMatchObject({ refusedBy: ALL_RELEASES })
    expect(await get('/status')).toMatchObject({ diagnosing: true, diagnosisProgress: { done: 1, total: 1 } })
    expect(await getReport()).toMatchObject({ diagnosing: false })
    await waitUntilDiagnosed()
    expect(await get('/status')).toMatchObject({ diagnosing: false })

    writeFileSync(`${session.path}.new`, await encodeLog(session.log.appendTitle('Longest'), true, 1))
    renameSync(`${session.path}.new`, session.path)
    await syncCatalog()
    expect(await get('/session', { id: 'a' })).toMatchObject({ refusedBy: [], diagnosis: null })
    expect(await get('/status')).toMatchObject({ diagnosing: true, diagnosisProgress: { done: 0, total: 1 } })
    expect(await getReport()).toMatchObject({ diagnosing: true, pendingCount: 1, checkedCount: 0 })
  })

  test('notices an edit of the same size to an older generation', async () => {
    const home = createHome()
    const { path } = await home.addSession('a', { compressed: false })
    await home.addSession('a', { version: 3, compressed: false })
    const { findRow, waitUntilDiagnosed } = await openDiagnosedApplication(home)
    expect((await findRow('a')).refusedBy).toEqual([])
    writeFileSync(path, readFileSync(path, 'utf8').replace('step/end', 'step/fin'))
    await waitUntilDiagnosed()
    expect((await findRow('a')).refusedBy).toEqual(['0.1.0'])
  })

  test('follows an image and a preset, and diagnoses only the sessions that use them', async () => {
    const home = createHome()
    const image = writeAttachment(home, 'image', 'pixels')
    const imagePath = getAttachmentPath(home.home, 'image', parseAttachmentDigest(image.attachment.attachmentId))
    await home.addSession('other')
    await home.addSession('image', { build: (log) => log.appendTurn({ prompt: [image] }) })
    await home.addSession('preset', { agentPreset: 'mine' })
    const { getReport, diagnosedIds, waitUntilDiagnosed } = await openDiagnosedApplication(home)
    const listRefusedKinds = () =>
      waitUntilDiagnosed().then(async () => (await getReport()).refused.map(({ id }) => id))
    expect(await listRefusedKinds()).toEqual(['preset'])
    diagnosedIds.length = 0

    renameSync(imagePath, join(home.temporaryDirectory, 'image'))
    expect(await listRefusedKinds()).toEqual(['attachment', 'preset'])
    renameSync(join(home.temporaryDirectory, 'image'), imagePath)
    home.writeFile('.agent-presets/mine/agent.cordis.yml', '[]')
    expect(await listRefusedKinds()).toEqual([])
    expect(diagnosedIds.sort()).toEqual(['image', 'image', 'preset'])
  })

  test('records a failure as not checked, and retries at the next start unless memory ran out', async () => {
    const home = createHome()
    for (const id of ['good', 'slow', 'huge']) await home.addSession(id)
    const errors = {
      slow: createError('diagnosis.timeout', { limit: 1 }),
      huge: createError('diagnosis.out-of-memory', { limit: 1 }),
    }
    const first = await openDiagnosedApplication(home, {
      beforeDiagnosis: (id) => errors[id] && Promise.reject(errors[id]),
    })
    await first.waitUntilDiagnosed()
    expect(first.diagnosedIds).toHaveLength(3)
    const { unchecked, ...counts } = await first.getReport()
    expect(counts).toMatchObject({ diagnosing: false, checkedCount: 1 })
    expect(Object.fromEntries(unchecked.map(({ id, cause }) => [id, cause.code]))).toEqual({
      slow: 'diagnosis.timeout',
      huge: 'diagnosis.out-of-memory',
    })
    await first.close()
    expect((await openDiagnosedApplication(home)).diagnosedIds).toEqual(['slow'])
  })

  test.each([
    ['replaced', (_home, { path }) => writeFileSync(path, readFileSync(path).subarray(0, -1))],
    [
      'moved',
      ({ home }, { directory }) => {
        mkdirSync(join(home.sessions, '--other--'))
        renameSync(directory, join(home.sessions, '--other--', 'a'))
      },
    ],
  ])('does not keep the result for a log that was %s meanwhile', async (_name, changeLog) => {
    const home = createHome()
    const session = await home.addSession('a')
    let callCount = 0
    const beforeDiagnosis = () => callCount++ === 0 && changeLog(home, session)
    const { get, waitUntilDiagnosed } = await openDiagnosedApplication(home, { beforeDiagnosis })
    await waitUntilDiagnosed()
    expect(callCount).toBe(2)
    expect((await get('/session', { id: 'a' })).diagnosis).toEqual({
      refusedBy: expect.any(Array),
      faults: expect.any(Array),
    })
  })
})

describe('in the background', () => {
  test('the most recently active session is first, and the rows change once for a batch', async () => {
    const home = createHome()
    await home.addSession('warm-up')
    await (await openDiagnosedApplication(home)).close()
    for (const idleDays of [2, 1, 4, 3]) await home.addSession(`idle-${idleDays}`, { idleDays })
    const gate = Promise.withResolvers()
    const options = { diagnoseInBackground: true, beforeDiagnosis: () => gate.promise }
    const { application, diagnosedIds, isDiagnosing, waitUntilIdle } = await openDiagnosedApplication(home, options)
    expect(await isDiagnosing()).toBe(true)
    let updateCount = 0
    application.sessionCache.on('entries', () => updateCount++)
    gate.resolve(null)
    await waitUntilIdle()
    expect(diagnosedIds).toEqual(['idle-1', 'idle-2', 'idle-3', 'idle-4'])
    expect(updateCount).toBeLessThan(diagnosedIds.length)
  })

  test('a burst of appends is diagnosed a few times, and its last event counts', async () => {
    const home = createHome()
    const session = await home.addSession('a')
    const { diagnosedIds, syncCatalog, findRow, waitUntilIdle } = await openDiagnosedApplication(home, {
      diagnoseInBackground: true,
    })
    await waitUntilIdle()
    for (let index = 0; index < 20; index++) {
      await appendEvents(session, (log) => (index < 19 ? log.appendTitle(`${index}`) : appendUnknownEvent(log)))
      await syncCatalog()
    }
    await waitUntilIdle()
    expect((await findRow('a')).refusedBy).toEqual(ALL_RELEASES)
    expect(diagnosedIds.length).toBeLessThan(10)
  })

  test('a repair does not wait for the queue, and `diagnosing` is true when its apply returns', async () => {
    const home = createHome()
    await home.addSession('blocked')
    await home.addSession('bad', { build: appendUnknownEvent, idleDays: 1 })
    const gate = Promise.withResolvers()
    const options = { diagnoseInBackground: true, beforeDiagnosis: () => gate.promise }
    const { runAction, isDiagnosing, waitUntilIdle, findRow } = await openDiagnosedApplication(home, options)
    try {
      expect(await runAction('repair', ['bad'])).toEqual({ bad: 'done' })
      expect(await isDiagnosing()).toBe(true)
    } finally {
      gate.resolve(null)
    }
    await waitUntilIdle()
    expect((await findRow('bad')).refusedBy).not.toContain('0.1.0')
  })
})

test('a command that opens the home diagnoses only on request', async () => {
  const home = createHome()
  await home.addSession('a', { build: appendUnknownEvent })
  const { get, findRow } = await openApplication(home)
  await get('/ready')
  expect(await findRow('a')).toMatchObject({ refusedBy: [], issues: [] })
  expect(await get('/status')).toMatchObject({ diagnosing: true })
  await get('/ready', { diagnosis: true })
  expect((await findRow('a')).refusedBy).toEqual(ALL_RELEASES)
})
