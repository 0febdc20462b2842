import { expect, test } from 'vitest'
import { PendingPlans } from '../../server/operations/pending-plans.ts'
import { createHome, openApplication } from '../support/application.ts'

test('the oldest pending plans are evicted when the total size exceeds the limit, and never the newest', async () => {
  const home = createHome()
  await home.addSession('a')
  const { createPlan, applyPlan } = await openApplication(home)
  /** Creates a plan whose JSON is about `megabytes` in size. */
  const createLargePlan = (megabytes: number) =>
    createPlan('archive', ['a', ...Array.from({ length: megabytes * 250 }, (_, index) => `${index}`.padEnd(4000, 'x'))])
  const [oldest, older, newest] = [await createLargePlan(7), await createLargePlan(7), await createLargePlan(7)]
  await expect(applyPlan(oldest)).rejects.toMatchObject({ status: 404, code: 'no-plan' })
  expect([(await applyPlan(older)).a, (await applyPlan(newest)).a]).toEqual(['done', 'done'])
})

test('a plan with staged files is not evicted for its own size', () => {
  const plans = new PendingPlans()
  plans.add({ plan: { id: 'import', ignored: ['x'.repeat(2 ** 24)] }, prepared: { stagedIds: ['a'] } })
  plans.add({ plan: { id: 'next' }, prepared: {} })
  expect(plans.get('import')).toBeDefined()
})
