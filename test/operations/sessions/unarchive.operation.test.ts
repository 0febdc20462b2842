import { describeSessionContract } from '../contract/session-contract.ts'

describeSessionContract('unarchive', {
  hasUndo: true,
  protections: [],
  prepare: ({ api }) => api.runAction('archive', ['parent']),
})
