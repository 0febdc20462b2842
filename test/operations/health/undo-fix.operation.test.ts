import { FIX_KINDS } from '../../../server/model/health.ts'
import { CAUSE_FINDING, getDshRunningCode, planFix } from '../contract/fix-scenarios.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'

for (const fix of FIX_KINDS) {
  describeOperationContract(`the undo of the fix ${fix}`, {
    action: 'undo-repair',
    expectedIds: [fix],
    protections: fix === 'move-log' ? ['running', 'pinned', 'scheduled', 'open'] : [],
    takesHold: fix === 'move-log',
    dshRunningCode: getDshRunningCode(fix),
    isAtomic: fix !== 'clear-records',
    // An undo removes the fix's record, as discarding it does.
    repeatedOutcome: 'changed',
    async prepare(fixture) {
      await CAUSE_FINDING[fix](fixture)
      await fixture.api.syncCatalog()
      const plan = await planFix(fixture.api, fix)
      await fixture.api.applyPlan(plan)
      return plan.id
    },
    createPlan: (api, planId) => api.post(`/repairs/${planId}/undo`),
    changeTarget: ({ api }, planId) => api.sendJson('DELETE', `/repairs/${planId}`),
  })
}
