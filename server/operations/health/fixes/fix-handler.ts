import type { Reason } from '../../../model/reason.ts'
import type { FixTarget } from '../../../queries/findings.ts'
import type { HomeState } from '../../../queries/home-state.ts'
import type { RepairRecord } from '../../../state/repairs.ts'
import type { Transaction } from '../../transaction/transaction.ts'

export interface RepairWriter {
  /** The directory for this repair's backups. */
  directory: string
  /** Call before changing `file`. `backupPath` is where its old state will be. */
  writeRecord(file: string, backupPath: string): Promise<void>
  /** Removes the record and the backups, after a fix that changed nothing. */
  discardRecord(): Promise<void>
}

/** One kind of Health fix. It writes its record first and backs up what it replaces, so a crash loses nothing. */
export interface FixHandler {
  /** A running DSH holds the file in memory, and would overwrite the change. */
  needsDshStopped?: true
  /** The file is the user's, and DSH reloads it or reads it at its next start, so no state of DSH prevents the change. */
  ignoresDsh?: true
  applyFix(target: FixTarget, repair: RepairWriter, transaction: Transaction): Promise<Reason | undefined>
  /** Checked for the plan of an undo, and again before `undoFix`. */
  findUndoRefusal?(record: RepairRecord, homeState: HomeState): Reason | undefined
  undoFix(record: RepairRecord, transaction: Transaction): Promise<Reason | undefined>
}
