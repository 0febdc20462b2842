/** Decides whether a staged session can enter the home. The plan and the apply both run these checks. */

import type { Snapshot } from '../../catalog/snapshot.ts'
import { getAttachmentPath } from '../../dsh/attachments.ts'
import { LATEST_FORMAT_VERSION } from '../../dsh/stores/store.ts'
import { pathExists } from '../../filesystem/paths.ts'
import { RELEASE_FORMATS } from '../../model/diagnosis.ts'
import { createMessage } from '../../model/messages/message.ts'
import { createReason, type Reason } from '../../model/reason.ts'
import { findHomeRefusal, type HomeState } from '../../queries/home-state.ts'
import { getAttachmentKey, type StagedArchive, type StagedSession } from './staged-archive.ts'

export const requiresCompression = (snapshot: Snapshot) => snapshot.compressed ?? true

/** Why no session can be imported now. `compressed` is the encoding of the staged logs. */
export function checkHome(homeState: HomeState, compressed: boolean): Reason | undefined {
  const {
    snapshot,
    notices,
    dshState: { access },
  } = homeState
  const refusal = findHomeRefusal(homeState)
  if (refusal) return refusal
  if ('adapter' in access && !access.adapter.canRelocate) return createReason('bridge-unsupported')
  const usesDatabase = snapshot.live.sessions.some(({ store }) => store === 'sqlite-official' || store === 'sqlite-rdb')
  if (usesDatabase && snapshot.compressed === undefined) return createReason('uses-database')
  // A store that cannot be read may hold the same id.
  if (notices.some(({ code }) => code === 'store-unreadable' || code === 'store-unsupported'))
    return createReason('store-unavailable')
  return requiresCompression(snapshot) === compressed ? undefined : createReason('wrong-encoding')
}

export function checkIdAvailable({ live, trash }: Snapshot, id: string): Reason | undefined {
  const existingSession = live.get(id)
  if (existingSession && !existingSession.issues.some(({ code }) => code === 'data-missing'))
    return createReason('id-taken')
  return trash.get(id) && createReason('in-trash')
}

/** An attachment that the home already has need not be intact in the archive. */
export function checkAttachments({ home }: HomeState, archive: StagedArchive, { attachments }: StagedSession) {
  for (const attachment of attachments) {
    const cause = archive.unavailableFiles.get(getAttachmentKey(attachment))
    if (cause && !pathExists(getAttachmentPath(home, attachment.type, attachment.digest)))
      return createReason('archive-damaged', { cause })
  }
  return undefined
}

/** A home that no DSH has used accepts every known format: its release is the newest, or is inferred from imports. */
export function createFormatCheck({ release: { value: release }, diagnosisService }: HomeState) {
  const expectedVersion = diagnosisService.isReleaseFromImports ? LATEST_FORMAT_VERSION : RELEASE_FORMATS[release]
  return ({ header: { version } }: StagedSession): Reason | undefined => {
    if (version <= expectedVersion) return undefined
    const cause = createMessage('import.format-too-new', { version, release, expectedVersion })
    return createReason('newer-format', { cause })
  }
}
