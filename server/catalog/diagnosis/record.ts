/** The cached diagnosis of a log. It is part of the catalog entry, so it is moved and deleted with it. */
import type { SessionStat } from '../../dsh/stores/store.ts'
import type { Diagnosis } from '../../model/diagnosis.ts'

export interface DiagnosisRecord extends Diagnosis {
  /** The `fingerprint` of the session when it was diagnosed. After an append it differs from the entry's. */
  fingerprint: string
  /** `EnvironmentTracker.computeKey` of this record when it was created. */
  environmentKey: string
  imageDigests?: string[]
  preset?: string
  /** Set after a failure that may not recur, such as a timeout. The record is valid only in the process with this id. */
  processId?: string
}

export interface DiagnosisResult {
  key: number
  /** The status of the session before it was read. */
  stat: SessionStat
  record: DiagnosisRecord
}

/** Whether a verdict on `previous` may be shown for `current`: the log is the same, or was only appended to. */
export const isSameOrAppended = (previous: SessionStat, current: SessionStat) =>
  previous.fingerprint === current.fingerprint ||
  (previous.logIdentity === current.logIdentity &&
    previous.supersededFingerprint === current.supersededFingerprint &&
    current.bytes > previous.bytes)
