import { appendFileSync, globSync } from 'node:fs'
import { join } from 'node:path'
import { encodeLines } from '../../../server/demo/log-builder.ts'
import type { ContractScenario } from './operation-contract.ts'

/** For an operation on a family in the trash. */
export const TRASH_SCENARIO: Pick<ContractScenario, 'protections' | 'takesHold' | 'prepare' | 'changeTarget'> = {
  protections: [],
  takesHold: false,
  prepare: ({ api }) => api.runAction('trash', ['parent']),
  async changeTarget({ home, sessions }) {
    const [path] = globSync('*/child/*.zstd', { cwd: home.home.trash })
    const { lines } = sessions.child.log.appendTitle('Changed')
    appendFileSync(join(home.home.trash, path), await encodeLines(lines.slice(-1), true))
  },
}
