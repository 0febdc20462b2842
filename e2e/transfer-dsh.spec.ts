/** Exports and imports are interoperable with the real DSH. */
import { readFileSync, rmSync } from 'node:fs'
import { expect } from '@playwright/test'
import { LogBuilder } from '../server/demo/log-builder.ts'
import { writeScreenshot } from '../server/demo/screenshot.ts'
import { getAttachmentPath, parseAttachmentDigest } from '../server/dsh/attachments.ts'
import { writeDatabase } from '../test/support/sqlite.ts'
import { extractContent } from '../test/support/zip.ts'
import { test } from './support/attic-fixtures.ts'
import { buildToolCallPrompt, MODEL_ANSWER } from './support/fake-model.ts'

const VISION_MODEL_PATCH = [
  { id: 'llm-deepseek', config: { models: [{ id: 'deepseek-v4-flash', inputModalities: ['text', 'image'] }] } },
]

test('DSH opens a session with its subagent and image, exported by DSH or dsh-attic, deleted and imported', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  home.writeFile('cordis.patch.yml', VISION_MODEL_PATCH)
  const { attachmentId } = (await writeScreenshot(home.home)).attachment
  const imageBase64 = readFileSync(getAttachmentPath(home.home, 'image', parseAttachmentDigest(attachmentId))).toString(
    'base64',
  )
  let dsh = await startDsh()
  const sessionId = await dsh.createSession(
    buildToolCallPrompt('subagent', { description: 'Helper', prompt: 'Medlar', run_in_background: false }),
  )
  await dsh.callRpc('session.prompt', {
    sessionId,
    mode: 'queue',
    content: [{ type: 'image', mediaType: 'image/png', data: imageBase64 }],
  })
  await dsh.runTurn(sessionId, 'Quince')
  const dshArchive = Buffer.from(
    await (await fetch(`${dsh.url}/api/session.export?sessionId=${sessionId}&includeDescendants=true`)).arrayBuffer(),
  )
  await dsh.stop()

  const { downloadExport, runAction, post, applyPlan, listIds } = await startAtticServer()
  const atticArchive = await downloadExport([sessionId], 'zip')
  const familyIds = await listIds()
  expect(Object.keys(extractContent(atticArchive))).toHaveLength(3)
  expect(extractContent(atticArchive)).toEqual(extractContent(dshArchive))

  for (const archive of [atticArchive, dshArchive]) {
    await runAction('delete', [sessionId])
    rmSync(home.home.attachments, { recursive: true })
    expect(await listIds()).toEqual([])
    expect(await applyPlan(await post('/imports', archive))).toEqual(
      Object.fromEntries(familyIds.map((id) => [id, 'done'])),
    )

    dsh = await startDsh()
    expect((await dsh.callRpc('workspace.list')).items[0].sessionIds).toEqual([sessionId])
    expect((await dsh.callRpc('session.attachment', { sessionId, attachmentId })).data).toBe(imageBase64)
    const historyParams = {
      parentSessionId: sessionId,
      childSessionId: familyIds.find((id) => id !== sessionId),
      mode: 'one-shot',
    }
    expect(JSON.stringify(await dsh.callRpc('subagent.history', historyParams))).toContain(MODEL_ANSWER)
    await dsh.runTurn(sessionId, 'Go on')
    expect(JSON.stringify(dsh.model.requests.at(-1).messages)).toContain('Quince')
    await dsh.stop()
  }
})

test('a running DSH loads and continues sessions that were exported from databases', async ({
  home,
  startDsh,
  startAtticServer,
}) => {
  const storeKinds = ['official', 'rdb1', 'rdb2', 'rdb3'] as const
  await home.addSession('other')
  const { downloadExport, post, applyPlan, get, listIds } = await startAtticServer()
  const archives = []
  for (const id of storeKinds) {
    const log = new LogBuilder({ version: 0, id, createdAt: Date.now(), cwd: home.projectDirectory })
    log
      .appendTurn({ prompt: 'First', steps: [{ text: 'Yes', tools: [{ name: 'bash', args: {} }] }] })
      .appendCompaction(`Summary of ${id}`)
    const { file } = await writeDatabase(home.home, id, [log], `${home.home.root}/sessions.sqlite`)
    archives.push(await downloadExport([id], 'zip'))
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true })
    await expect.poll(listIds).toEqual(['other'])
  }

  await post('/bridge')
  const dsh = await startDsh()
  await expect.poll(async () => (await get('/status')).dsh).toBe('connected')
  for (const [index, id] of storeKinds.entries()) {
    expect(await applyPlan(await post('/imports', archives[index]))).toEqual({ [id]: 'done' })
    expect((await dsh.callRpc('workspace.list')).items[0].sessionIds).toContain(id)
    await dsh.runTurn(id, 'Go on')
    expect(JSON.stringify(dsh.model.requests.at(-1).messages)).toContain(`Summary of ${id}`)
  }
})
