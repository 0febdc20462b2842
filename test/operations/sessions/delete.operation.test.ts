import { describeSessionContract } from '../contract/session-contract.ts'
import { TRASH_SCENARIO } from '../contract/trash-scenario.ts'

describeSessionContract('delete', { needsPhrase: true, protections: ['running', 'pinned', 'scheduled', 'open'] })
describeSessionContract('delete', { ...TRASH_SCENARIO, needsPhrase: true }, 'delete from the trash')
