import { appendEvents } from '../../support/home.ts'
import { type ContractScenario, describeOperationContract } from './operation-contract.ts'

type SessionScenario = Pick<ContractScenario, 'protections'> & Partial<ContractScenario> & { options?: object }

/** Runs the contract for a session operation on `parent`, with `options` as the rest of its request. */
export function describeSessionContract(action: string, { options, ...scenario }: SessionScenario, title = action) {
  describeOperationContract(title, {
    action,
    expectedIds: ['parent', 'child'],
    createPlan: (api) => api.createPlan(action, ['parent'], options),
    changeTarget: ({ sessions }) => appendEvents(sessions.parent, (log) => log.appendTurn({ prompt: 'One more' })),
    takesHold: true,
    ...scenario,
  })
}
