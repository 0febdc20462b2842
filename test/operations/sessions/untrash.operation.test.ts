import { describeSessionContract } from '../contract/session-contract.ts'
import { TRASH_SCENARIO } from '../contract/trash-scenario.ts'

describeSessionContract('untrash', { ...TRASH_SCENARIO, hasUndo: true })
