import { describeSessionContract } from '../contract/session-contract.ts'

describeSessionContract('archive', { hasUndo: true, protections: ['running', 'pinned', 'scheduled'] })
