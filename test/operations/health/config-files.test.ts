/** The fixes of configuration files and of a misplaced log, through the API. */
import { appendFileSync, chmodSync, cpSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { createHome, findFilesContaining, openApplication } from '../../support/application.ts'
import { CREDENTIALS, PATCH, SETTINGS, writeConfigFiles } from '../../support/config-damage.ts'

async function fixFirstFinding(api) {
  const [finding] = (await api.get('/health')).findings
  const plan = await api.post('/health/plans', { finding: finding.id })
  expect(Object.values(await api.applyPlan(plan))).toEqual(['done'])
  return {
    finding,
    plan,
    undoFix: async () => Object.values(await api.applyPlan(await api.post(`/repairs/${plan.id}/undo`))),
  }
}

test('a patch file that blocks every change is fixed through its symlink, and restored byte for byte', async () => {
  const home = createHome()
  await home.addSession('a')
  const original = Buffer.from('# \xD6\xD0\r\n- id: storage-json\r\n- id: other\r\n  key: "SECRET', 'latin1')
  const target = home.writeFile('dotfiles/patch.yml', original)
  chmodSync(target, 0o640)
  symlinkSync(target, join(home.home.root, PATCH))
  const api = await openApplication(home)
  expect((await api.createPlan('archive', ['a'])).skipped).toMatchObject([{ code: 'config-unreadable' }])

  const { finding, plan, undoFix } = await fixFirstFinding(api)
  expect(finding).toMatchObject({
    code: 'patch-invalid',
    fatal: true,
    line: 4,
    changes: [{ params: { line: 3, limit: 4 } }],
  })
  expect(JSON.stringify([finding, plan, await api.get('/history')])).not.toContain('SECRET')
  expect([(await api.get('/health')).findings, (await api.createPlan('archive', ['a'])).included]).toEqual([[], ['a']])
  expect(statSync(join(home.home.attic, 'repairs', plan.id, PATCH)).mode & 0o777).toBe(0o600)

  expect(await undoFix()).toEqual(['done'])
  expect([readFileSync(target), statSync(target).mode & 0o777]).toEqual([original, 0o640])
  expect(lstatSync(join(home.home.root, PATCH)).isSymbolicLink()).toBe(true)
})

test('an undo does not overwrite a later edit', async () => {
  const home = createHome()
  const path = home.writeFile(SETTINGS, 'a: 1\nb: [\n')
  const api = await openApplication(home)
  const { plan, undoFix } = await fixFirstFinding(api)
  const earlierUndoPlan = await api.post(`/repairs/${plan.id}/undo`)
  appendFileSync(path, 'c: 3\n')
  expect([Object.values(await api.applyPlan(earlierUndoPlan)), await undoFix()]).toEqual([
    ['file-edited'],
    ['file-edited'],
  ])
  expect(readFileSync(path, 'utf8')).toBe('a: 1\n# b: [\nc: 3\n')
})

test('damaged credentials have no fix, and their content reaches no response, output or file', async () => {
  const home = createHome()
  writeConfigFiles(home, { [CREDENTIALS]: 'SECRET_NAME: !tag SECRET\nOTHER: "SECRET\n' })
  const spies = [vi.spyOn(console, 'error'), vi.spyOn(console, 'warn'), vi.spyOn(process, 'emitWarning')]
  const api = await openApplication(home)
  const health = await api.get('/health')
  expect(health.findings).toMatchObject([{ code: 'credentials-invalid', fatal: true, line: 2, bytes: 0 }])
  expect(health.findings[0]).not.toHaveProperty('fix')
  await expect(api.post('/health/plans', { finding: health.findings[0].id })).rejects.toMatchObject({
    code: 'not-found',
  })
  expect(JSON.stringify([health, await api.get('/status'), spies.map(({ mock }) => mock.calls)])).not.toContain(
    'SECRET',
  )
  expect(findFilesContaining(home, 'SECRET')).toEqual([CREDENTIALS])
})

test('an open page is told when a configuration file becomes damaged', async () => {
  const home = createHome()
  const { application } = await openApplication(home, { resident: true })
  const events = []
  application.events.on('event', (event) => events.push(event.type))
  await vi.waitFor(() => expect(events).toContain('status'), 5000)
  events.length = 0
  home.writeFile(SETTINGS, '[')
  await vi.waitFor(() => expect(events).toContain('change'), 5000)
})

test('a misplaced log is moved to its directory, and back by the undo', async () => {
  const home = createHome()
  const { directory } = await home.addSession('a', { archived: true })
  const filesBefore = home.readFiles()
  renameSync(directory, `${directory}-renamed`)
  const misplacedFiles = home.readFiles()
  const api = await openApplication(home)
  const { finding, undoFix } = await fixFirstFinding(api)
  expect(finding).toMatchObject({ code: 'misplaced', fix: 'move-log', destination: directory })
  expect([home.readFiles(), (await api.findRow('a')).issues]).toEqual([filesBefore, []])
  expect([await undoFix(), home.readFiles()]).toEqual([['done'], misplacedFiles])
})

test.each([
  ['has another copy', (_home, directory) => cpSync(directory, `${directory}-other`, { recursive: true })],
  [
    'has an occupied destination',
    (home, directory) => home.writeFile(join(directory.slice(home.home.root.length, -8), 'file'), ''),
  ],
])('a misplaced log that %s is set aside instead', async (_name, prepare) => {
  const home = createHome()
  const { directory } = await home.addSession('a')
  renameSync(directory, `${directory}-renamed`)
  prepare(home, `${directory}-renamed`)
  const { findings } = await (await openApplication(home)).get('/health')
  expect([...new Set(findings.map(({ fix }) => fix))]).toEqual(['set-aside'])
})
