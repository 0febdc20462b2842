import { appendEvents } from '../../support/home.ts'
import { describeOperationContract } from '../contract/operation-contract.ts'
import { applyRepair, damageLog, listOriginalIds, planUndo } from '../contract/repair-scenario.ts'

describeOperationContract('the undo of a repair', {
  action: 'restore-log',
  expectedIds: ['parent'],
  protections: ['running'],
  takesHold: true,
  async prepare({ api, sessions }) {
    await damageLog(sessions.parent)
    return applyRepair(api, ['parent'])
  },
  createPlan: planUndo,
  changeTarget: ({ sessions }) => appendEvents(sessions.parent, (log) => log.appendTitle('Renamed')),
  changedCode: 'changed-since-repair',
  readExtraState: listOriginalIds,
})
