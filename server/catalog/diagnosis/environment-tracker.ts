/** Tracks what a verdict depends on outside the log: the rules, the installed presets and the stored images. */
import { hash } from 'node:crypto'
import { statSync } from 'node:fs'
import { dirname } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { getAttachmentPath } from '../../dsh/attachments.ts'
import { listPresets } from '../../dsh/config/presets.ts'
import type { LogEnvironment } from '../../dsh/diagnosis/environment.ts'
import { DIAGNOSIS_VERSION } from '../../dsh/diagnosis/version.ts'
import type { Home } from '../../dsh/home.ts'
import { memoizeByFileVersion } from '../../filesystem/read.ts'
import { DSH_RELEASES } from '../../model/diagnosis.ts'
import { getErrorCode } from '../../model/error.ts'
import type { DiagnosisRecord } from './record.ts'

type Presets = LogEnvironment['presets']

interface ImageDirectory {
  /** Returns a new, empty map once the directory has changed. */
  getCurrentStates(): Map<string, string>
  /** By path. */
  states: Map<string, string>
}

function readImageState(path: string): string {
  try {
    const { size, mtimeMs } = statSync(path)
    return `${size}:${mtimeMs}`
  } catch (error) {
    return getErrorCode(error)
  }
}

export class EnvironmentTracker {
  /** Undefined until the first `refreshEnvironment`. */
  environment: LogEnvironment | undefined
  /** Incremented whenever a result of `computeKey` may have changed. */
  revision = 0
  readonly #home: Home
  readonly #imageDirectories = new Map<string, ImageDirectory>()
  #keyCache = new WeakMap<object, string>()

  constructor(home: Home) {
    this.#home = home
  }

  /** `connectedPresets` are those that a running DSH reports. They replace the ones found in the home's files. */
  refreshEnvironment(connectedPresets: Presets, isLateFormat0: boolean): LogEnvironment {
    const presets: Presets = {}
    for (const release of DSH_RELEASES) {
      const ids = connectedPresets[release] ?? listPresets(this.#home, release)
      if (ids) presets[release] = ids
    }
    const environment = { attachmentsDirectory: this.#home.attachments, presets, isLateFormat0 }
    let hasChanged = !isDeepStrictEqual(environment, this.environment)
    // DSH spreads its images over at most 256 directories, and adding or removing one changes its directory.
    for (const directory of this.#imageDirectories.values()) {
      const states = directory.getCurrentStates()
      hasChanged ||= states !== directory.states
      directory.states = states
    }
    if (hasChanged) {
      this.revision++
      this.#keyCache = new WeakMap()
    }
    this.environment = environment
    return environment
  }

  isCurrent(record: DiagnosisRecord): boolean {
    const { environment } = this
    if (!environment) return false
    return (
      record.environmentKey === this.#keyCache.getOrInsertComputed(record, () => this.computeKey(record, environment))
    )
  }

  /** Covers only the session's own preset and images, so that a change to others invalidates nothing. */
  computeKey(
    { preset, imageDigests = [] }: Pick<DiagnosisRecord, 'preset' | 'imageDigests'>,
    { presets, isLateFormat0 }: LogEnvironment,
  ): string {
    const presetStates = preset === undefined ? [] : DSH_RELEASES.map((release) => presets[release]?.includes(preset))
    const imageStates = imageDigests.map((digest) => this.#getImageState(digest))
    const imageKey = imageStates.length ? hash('sha1', imageStates.join(), 'base64url') : ''
    return `${DIAGNOSIS_VERSION}${isLateFormat0 ? 'L' : ''}:${presetStates}:${imageKey}`
  }

  #getImageState(digest: string): string {
    const path = getAttachmentPath(this.#home, 'image', digest)
    const { states } = this.#imageDirectories.getOrInsertComputed(dirname(path), (directory) => {
      const getCurrentStates = memoizeByFileVersion(directory, () => new Map<string, string>())
      return { getCurrentStates, states: getCurrentStates() }
    })
    return states.getOrInsertComputed(path, readImageState)
  }
}
