import { FIX_KINDS } from '../../../server/model/health.ts'
import { CAUSE_FINDING, getDshRunningCode, planFix } from '../contract/fix-scenarios.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'

for (const fix of FIX_KINDS) {
  const movesSession = fix === 'set-aside' || fix === 'move-log'
  describeOperationContract(`the fix ${fix}`, {
    action: 'repair',
    expectedIds: [movesSession ? 'parent' : fix],
    // A misplaced log stops DSH, so no protection blocks its fix while DSH is stopped.
    protections: fix === 'set-aside' ? ['running', 'pinned', 'scheduled', 'open'] : [],
    takesHold: movesSession,
    dshRunningCode: getDshRunningCode(fix),
    // It rewrites the registry and the cache one after the other.
    isAtomic: fix !== 'clear-records',
    prepare: async (fixture) => CAUSE_FINDING[fix](fixture),
    createPlan: (api) => planFix(api, fix),
    changeTarget: async (fixture) => CAUSE_FINDING[fix](fixture, 2),
  })
}
