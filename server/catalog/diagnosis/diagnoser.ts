/** The CPU-bound calls. This module loads DSH's libraries, so the server imports it only in the diagnosis worker. */
import { SessionDiagnoser } from '../../dsh/diagnosis/session-diagnoser.ts'
import { repairSession } from '../../dsh/repair/repair-session.ts'
import type { Diagnoser } from './diagnoser-thread.ts'

export function createDiagnoser(): Omit<Diagnoser, 'close'> {
  const sessionDiagnoser = new SessionDiagnoser()
  return {
    diagnoseSession: (directory, environment) => sessionDiagnoser.diagnoseSession(directory, environment),
    async repairSession(directory, target, environment, { includeContent }) {
      const { content, ...repair } = await repairSession(directory, target, environment)
      return includeContent && content ? { ...repair, content } : repair
    },
  }
}
