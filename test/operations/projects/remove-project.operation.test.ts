import { describeOperationContract } from '../contract/operation-contract.ts'

describeOperationContract('remove-project', {
  action: 'remove-project',
  expectedIds: ['workspace-1'],
  protections: ['running'],
  createPlan: (api) => api.post('/projects/plans', { id: 'workspace-1' }),
  async changeTarget({ home }) {
    const registry = home.readRegistry()
    registry.tables.workspaces['workspace-1'].path = home.createDirectory('another-project')
    home.writeFile('storages/workspace.json', registry)
  },
})
