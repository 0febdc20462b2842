import type { Snapshot } from '../../catalog/snapshot.ts'
import type { HoldTarget, Refusals } from '../../dsh/adapters/adapter.ts'
import { createErrorReason, type Reason } from '../../model/reason.ts'
import type { Session } from '../../model/session.ts'
import type { Transaction } from '../transaction/transaction.ts'
import type { SessionFamily } from './definition.ts'

/** The families of a batch as they pass through the steps of an operation. A refusal of one member drops its family. */
export class FamilyBatch {
  /** Those that no step has refused. */
  families: SessionFamily[]
  /** Has every member of each dropped family. */
  readonly refusals: Refusals = new Map()

  constructor(families: SessionFamily[]) {
    this.families = families
  }

  get members(): Session[] {
    return this.families.flatMap(({ members }) => members)
  }

  dropWhere(findReason: (family: SessionFamily) => Reason | undefined): void {
    this.families = this.families.filter((family) => {
      const reason = findReason(family)
      if (reason) for (const { id } of family.members) this.refusals.set(id, reason)
      return !reason
    })
  }

  dropRefused(refusals: Refusals): void {
    this.dropWhere(({ members }) => members.map(({ id }) => refusals.get(id)).find(Boolean))
  }

  /** Drops each family whose stored data differs from the catalog, or is unsafe to move. */
  async dropUnverified(transaction: Transaction): Promise<void> {
    const { snapshot } = transaction.homeState
    const refusals: Refusals = new Map()
    const verifyFamily = async ({ members }: SessionFamily) => {
      for (const member of members) {
        for (const entry of snapshot.getEntries(member)) {
          const reason = await transaction.verifyEntry(entry, { mustBeBlank: member.blank }).catch(createErrorReason)
          if (reason) refusals.set(member.id, reason)
        }
      }
    }
    await Promise.all(this.families.map(verifyFamily))
    this.dropRefused(refusals)
  }

  /** The members in the home, for `runWithHold`. DSH cannot load one that is in the trash. */
  listHoldTargets({ getEntries }: Snapshot): HoldTarget[][] {
    const toHoldTarget = (member: Session) => ({
      id: member.id,
      directory: (member.store === 'jsonl' && getEntries(member)[0]?.location) || null,
    })
    return this.families
      .filter(({ root }) => root.trashedAt === null)
      .map(({ members }) => members.filter(({ trashedAt }) => trashedAt === null).map(toHoldTarget))
  }
}
