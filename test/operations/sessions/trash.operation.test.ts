import { describeSessionContract } from '../contract/session-contract.ts'

describeSessionContract('trash', { hasUndo: true, protections: ['running', 'pinned', 'scheduled', 'open'] })
