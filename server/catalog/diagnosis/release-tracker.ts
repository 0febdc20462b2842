/** Determines the DSH release that a home is used with. */
import { opendirSync } from 'node:fs'
import { join } from 'node:path'
import type { ConnectedDsh } from '../../dsh/adapters/adapter.ts'
import { memoizeByTrackedFiles } from '../../dsh/config/file-tracker.ts'
import { inferRelease, readInstalledVersion } from '../../dsh/config/profiles.ts'
import type { Home } from '../../dsh/home.ts'
import { getCachePaths, readJson } from '../../dsh/metadata/storage-files.ts'
import { LATEST_FORMAT_VERSION } from '../../dsh/stores/store.ts'
import { memoizeByFileVersion } from '../../filesystem/read.ts'
import { type DshRelease, RELEASE_FORMATS } from '../../model/diagnosis.ts'
import { findReleaseByFormat, type HomeRelease, isLaterRelease } from '../../model/diagnosis-report.ts'
import { asCount, asRecord } from '../../model/json.ts'
import { readAllHistory } from '../../state/history.ts'
import type { Ledger } from '../../state/ledger.ts'
import type { ReleaseRecord, SettingsStore } from '../../state/settings.ts'
import type { CatalogEntry } from '../entry.ts'

/** For a home that DSH has not written to: a new installation is the newest release. */
const DEFAULT_RELEASE: DshRelease = '0.2.0'
const CACHE_SAMPLE_SIZE = 8

/**
 * Returns the newest log format that a sample of DSH's per-session cache records names, or undefined if there is no
 * record. Those of 0.1.2 name none, and count as format 0.
 */
function readCachedFormat(directory: string): number | undefined {
  const formats: number[] = []
  try {
    using entries = opendirSync(directory)
    for (let index = 0, entry = entries.readSync(); entry && index < CACHE_SAMPLE_SIZE; entry = entries.readSync()) {
      const { identity } = asRecord(asRecord(readJson(join(directory, entry.name))).record)
      formats.push(asCount(asRecord(identity).formatVersion))
      index++
    }
  } catch {
    // The cache is optional evidence, and 0.1.0 has no such directory.
  }
  return formats.length ? Math.max(0, ...formats.filter((format) => format <= LATEST_FORMAT_VERSION)) : undefined
}

/** The release of the installation that the profiles link to. Releases before 0.1.7 update the link at each start. */
const readLinkedRelease = memoizeByTrackedFiles((files, home: Home) =>
  readInstalledVersion(files, home) ? inferRelease(files, home) : undefined,
)

/** When each session was last imported, by id. */
const readImportTimes = (home: Home) =>
  new Map(
    readAllHistory(home).flatMap(({ action, time, results }) =>
      action === 'import'
        ? results.flatMap(({ id, outcome }) => (outcome === 'done' ? [[id, time] as const] : []))
        : [],
    ),
  )

/** The time of an event, which unlike the file's survives a copy or a repair. A time in the future proves nothing. */
function getWriteTime({ header, indexState }: CatalogEntry): number {
  const time = indexState?.summary.lastActiveAt ?? header?.createdAt ?? 0
  return time > Date.now() ? 0 : time
}

type ConnectedRelease = Pick<ConnectedDsh, 'release' | 'isLateFormat0'>

export class ReleaseTracker {
  readonly #home: Home
  readonly #settingsStore: SettingsStore
  readonly #ledger: Pick<Ledger, 'restoredAt'>
  readonly #getCachedFormat: () => number | undefined
  readonly #getImportTimes: () => Map<string, number>
  #connectedDsh: ConnectedRelease | undefined

  constructor(home: Home, settingsStore: SettingsStore, ledger: Pick<Ledger, 'restoredAt'>) {
    this.#home = home
    this.#settingsStore = settingsStore
    this.#ledger = ledger
    const { directory } = getCachePaths(home)
    this.#getCachedFormat = memoizeByFileVersion(directory, () => readCachedFormat(directory))
    this.#getImportTimes = memoizeByFileVersion(join(home.attic, 'history.jsonl'), () => readImportTimes(home))
  }

  /** Whether DSH is 0.1.2, which writes format 0 like 0.1.0, but accepts more. */
  get isLateFormat0(): boolean {
    return this.#connectedDsh?.isLateFormat0 ?? this.#getCachedFormat() === 0
  }

  saveOverride(value: DshRelease | null): Promise<void> {
    return this.#settingsStore.save({ releaseOverride: value && { value, time: Date.now() } })
  }

  /** The release is remembered after DSH stops, since the files show an upgrade only once a session is continued. */
  setConnectedDsh(dsh: ConnectedRelease | undefined): void {
    const hasChanged = dsh?.release !== this.#connectedDsh?.release
    this.#connectedDsh = dsh
    if (!dsh || !hasChanged) return
    const { values } = this.#settingsStore
    const isStored = values.connectedRelease?.value === dsh.release && !values.releaseOverride
    values.connectedRelease = { value: dsh.release, time: Date.now() }
    // An override that DSH contradicts is out of date. One that it confirms is no longer needed.
    values.releaseOverride = null
    // If the save fails, the values stay in memory and the next save writes them.
    if (!isStored) this.#settingsStore.save({}).catch(() => {})
  }

  resolveRelease(entries: CatalogEntry[]): HomeRelease {
    const connected = this.#connectedDsh?.release
    if (connected) return { value: connected, source: 'bridge', detected: connected }
    // A format that no known release writes comes from a fork of DSH.
    const logs = entries.filter(({ header }) => header && header.version <= LATEST_FORMAT_VERSION)
    const { releaseOverride, connectedRelease } = this.#settingsStore.values
    const evidence = this.#checkRecord(connectedRelease, logs) ?? this.#inferFromFiles(logs)
    const detected = evidence ?? DEFAULT_RELEASE
    const override = this.#checkRecord(releaseOverride, logs)
    return { value: override ?? detected, source: override ? 'user' : evidence ? 'files' : 'default', detected }
  }

  /** Whether `entries` are all imported logs, and nothing else shows that a DSH has used the home. */
  hasOnlyImportedEvidence(entries: CatalogEntry[]): boolean {
    const hasSeenDsh = this.#settingsStore.values.connectedRelease || readLinkedRelease(this.#home)
    return !hasSeenDsh && entries.length > 0 && entries.every((entry) => this.#isImported(entry))
  }

  /** Returns the release of `record`, unless a later release has written a log since. */
  #checkRecord(record: ReleaseRecord | null, logs: CatalogEntry[]): DshRelease | undefined {
    if (!record) return undefined
    const isNewerEvidence = (log: CatalogEntry) =>
      isLaterRelease(findReleaseByFormat(log.header?.version ?? 0), record.value) &&
      getWriteTime(log) > record.time &&
      !this.#isImported(log)
    return logs.some(isNewerEvidence) ? undefined : record.value
  }

  #inferFromFiles(logs: CatalogEntry[]): DshRelease | undefined {
    const logsByFormat = Map.groupBy(logs, ({ header }) => header?.version ?? 0)
    const formats = [...logsByFormat.keys()].sort((a, b) => b - a)
    const writtenFormat =
      formats.length > 1
        ? formats.find((format) => logsByFormat.get(format)?.some((log) => !this.#isImported(log)))
        : formats[0]
    // Imported logs count only if the home has no others.
    const logFormat = writtenFormat ?? formats[0]
    const cachedFormat = logFormat === RELEASE_FORMATS[DEFAULT_RELEASE] ? undefined : this.#getCachedFormat()
    const linkedRelease = readLinkedRelease(this.#home)
    const knownFormats = [logFormat, cachedFormat, linkedRelease && RELEASE_FORMATS[linkedRelease]].filter(
      (format) => format !== undefined,
    )
    return knownFormats.length ? findReleaseByFormat(Math.max(...knownFormats)) : undefined
  }

  /** Whether `log` was imported and not continued since. The ledger rules out most logs, so the history is rarely read. */
  #isImported(log: CatalogEntry): boolean {
    if (!log.trashed && !this.#ledger.restoredAt.has(log.id)) return false
    return (this.#getImportTimes().get(log.id) ?? -1) >= getWriteTime(log)
  }
}
