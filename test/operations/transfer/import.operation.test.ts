import { describeOperationContract } from '../contract/operation-contract.ts'

describeOperationContract('import', {
  action: 'import',
  expectedIds: ['other'],
  protections: [],
  async prepare({ api }) {
    const archive = await api.downloadExport(['other'], 'zip')
    await api.runAction('delete', ['other'])
    return archive
  },
  createPlan: (api, archive) => api.post('/imports', archive),
  changeTarget: ({ home }) => home.addSession('other', { prompt: 'Another session with this id' }),
  changedCode: 'id-taken',
  repeatedOutcome: 'id-taken',
})
