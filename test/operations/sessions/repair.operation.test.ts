import { damageLog, listOriginalIds } from '../contract/repair-scenario.ts'
import { describeSessionContract } from '../contract/session-contract.ts'

describeSessionContract('repair', {
  expectedIds: ['parent'],
  protections: ['running'],
  // The cache record is reset before the log is replaced. `test/faults/replacement.test.ts` checks each such state.
  isAtomic: false,
  prepare: ({ sessions }) => damageLog(sessions.parent),
  readExtraState: listOriginalIds,
})
