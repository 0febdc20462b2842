/** An archive that is unpacked in a staging directory. No name from the archive is ever used as a path there. */
import type { SessionRecords } from '../../dsh/adapters/adapter.ts'
import type { SessionHeader } from '../../dsh/stores/store.ts'
import type { CodedMessage } from '../../model/messages/message.ts'
import type { SkippedItem } from '../../model/plan.ts'
import type { Session } from '../../model/session.ts'
import type { BackupIndex } from './backup-index.ts'

export interface AttachmentId {
  type: 'image' | 'file'
  digest: string
}

export const getAttachmentKey = ({ type, digest }: AttachmentId) => `${type}:${digest}`

export interface StagedFile extends AttachmentId {
  /** For a file: each name that DSH gives to the model. */
  names: string[]
  path: string
  /** A log of the archive refers to it. */
  isReferenced: boolean
}

export interface StagedSession {
  header: SessionHeader
  session: Session
  /** The staged session directory, and the log in it. */
  directory: string
  path: string
  attachments: AttachmentId[]
  listing: SessionRecords['listing']
}

export interface StagedArchive {
  backup: BackupIndex
  compressed: boolean
  /** Each subagent follows its parent. */
  sessions: StagedSession[]
  /** The sessions that have no staged log. */
  unusable: SkippedItem[]
  /** By `getAttachmentKey`. */
  files: Map<string, StagedFile>
  /** Why a listed attachment is not among `files`, by `getAttachmentKey`. */
  unavailableFiles: Map<string, CodedMessage>
  /** The sessions that have an original under `damaged/`. */
  originalIds: Set<string>
  damagedFiles: string[]
  ignored: string[]
}
