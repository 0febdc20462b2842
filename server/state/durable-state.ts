/** Opens the durable files of one home. */

import type { Home } from '../dsh/home.ts'
import { listTemporaryFiles } from '../filesystem/durable-write.ts'
import { createNotice, type Notice } from '../model/notice.ts'
import { Journal } from './journal.ts'
import { Ledger } from './ledger.ts'
import { MoveStore } from './moves.ts'
import { OriginalStore } from './originals.ts'
import { RepairStore } from './repairs.ts'
import { ReplacementJournal } from './replacement-journal.ts'
import { SettingsStore } from './settings.ts'
import { TrashManifests } from './trash-manifests.ts'

/** Call before anything is written. Throws if a newer release wrote the journal, the ledger or the settings. */
export function openDurableState(home: Home) {
  const damagedFileNotices: Notice[] = []
  const onDamaged = (path: string) => void damagedFileNotices.push(createNotice('file-set-aside', { path }))
  const journal = new Journal(home, onDamaged)
  const replacementJournal = new ReplacementJournal(home, onDamaged)
  // Only a newer release can complete its own journal entries.
  journal.readEntries()
  replacementJournal.readEntries()
  const repairs = new RepairStore(home, onDamaged)
  const moves = new MoveStore(home, onDamaged)
  return {
    journal,
    moves,
    replacementJournal,
    repairs,
    originals: new OriginalStore(home, onDamaged),
    ledger: new Ledger(home, onDamaged),
    settingsStore: new SettingsStore(home, onDamaged),
    trashManifests: new TrashManifests(onDamaged),
    /** Grows whenever a damaged file is renamed. */
    damagedFileNotices,
    /** Left by writes that a crash interrupted. */
    staleTemporaryFiles: [
      home.attic,
      journal.directory,
      moves.directory,
      home.trash,
      ...repairs.listDirectories(),
    ].flatMap(listTemporaryFiles),
  }
}
