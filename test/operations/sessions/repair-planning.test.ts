import { expect, test } from 'vitest'
import { repairOperation } from '../../../server/operations/sessions/repair.operation.ts'
import { createHome, openApplication } from '../../support/application.ts'
import { appendUnknownEvent } from '../contract/repair-scenario.ts'

test('planning a repair reports its progress, and stops once its signal is aborted', async () => {
  const home = createHome()
  const ids = ['a', 'b', 'c']
  for (const id of ids) await home.addSession(id, { build: appendUnknownEvent })
  const { application } = await openApplication(home)
  const controller = new AbortController()
  const progressEvents = []
  application.events.on('event', (event) => {
    if (event.type === 'progress' && progressEvents.push(event) === 2) controller.abort()
  })
  const options = { progressId: 'planning', signal: controller.signal }
  await expect(application.operationRunner.createPlan(repairOperation, { ids }, 'page', options)).rejects.toThrow(
    'cancelled',
  )
  expect(progressEvents).toMatchObject([0, 1].map((done) => ({ planId: 'planning', done, total: 3 })))
})
