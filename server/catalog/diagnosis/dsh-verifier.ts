/** Asks a connected DSH for its own verdict. DSH parses the log on its only thread, so few and small logs are sent. */
import type { ConnectedDsh } from '../../dsh/adapters/adapter.ts'
import type { LogEnvironment } from '../../dsh/diagnosis/environment.ts'
import { RELEASE_FORMATS } from '../../model/diagnosis.ts'
import { createMessage } from '../../model/messages/message.ts'
import { toSingleLine } from '../../model/text.ts'
import type { CatalogEntry } from '../entry.ts'
import { isSameOrAppended } from './record.ts'
import { blocksOpening, type DshVerdict } from './verdict.ts'

const MAX_LOG_BYTES = 4 * 2 ** 20
const MAX_DETAIL_LENGTH = 400

export class DshVerifier {
  /** By entry key. It is replaced on each change. */
  verdicts: ReadonlyMap<number, DshVerdict> = new Map()
  #dsh: ConnectedDsh | undefined
  #presets: LogEnvironment['presets'] = {}
  /** The fingerprint for which DSH was last asked, by entry key. */
  readonly #askedFingerprints = new Map<number, string>()

  /** Returns whether `dsh` is another one, which may have other plugins. */
  setConnection(dsh: ConnectedDsh | undefined): boolean {
    if (dsh?.id === this.#dsh?.id) return false
    this.#dsh = dsh
    this.#presets = {}
    this.verdicts = new Map()
    this.#askedFingerprints.clear()
    return true
  }

  /** After a failure, returns the last answer. */
  async listPresets(): Promise<LogEnvironment['presets']> {
    const dsh = this.#dsh
    const ids = await dsh?.listPresets().catch(() => null)
    if (dsh && ids && dsh === this.#dsh) this.#presets = { [dsh.release]: ids }
    return this.#presets
  }

  /** Whether DSH can judge this revision of `entry`, and has not been asked. */
  canAsk({ key, store, trashed, header, issues, stat, diagnosis }: CatalogEntry): boolean {
    if (!this.#dsh || store !== 'jsonl' || trashed || issues.length || diagnosis?.unchecked) return false
    const isReadable = header !== null && header.version <= RELEASE_FORMATS[this.#dsh.release]
    const isSmall = stat.bytes - stat.supersededBytes <= MAX_LOG_BYTES
    return isReadable && isSmall && this.#askedFingerprints.get(key) !== stat.fingerprint
  }

  /** Whether DSH's answer could overrule a fault of `entry`, or confirm that it still refuses the log. */
  isDisputable({ key, diagnosis }: CatalogEntry): boolean {
    const release = this.#dsh?.release
    return Boolean(
      release && (this.verdicts.has(key) || diagnosis?.faults.some((fault) => blocksOpening(fault, release))),
    )
  }

  /** If DSH gives no verdict, our own stands. */
  async verifyEntry({ id, key, stat }: CatalogEntry): Promise<void> {
    const dsh = this.#dsh
    if (!dsh) return
    const answer = await dsh.inspectSession(id).catch(() => null)
    if (dsh !== this.#dsh) return
    this.#askedFingerprints.set(key, stat.fingerprint)
    if (!answer) return
    const refusal = answer.opens
      ? undefined
      : createMessage('diagnosis.dsh-refusal', { text: toSingleLine(answer.detail, MAX_DETAIL_LENGTH) })
    this.verdicts = new Map(this.verdicts).set(key, { release: dsh.release, stat, refusal })
  }

  /** Drops the verdicts on logs that were replaced or removed. */
  pruneVerdicts(findEntry: (key: number) => CatalogEntry | undefined): void {
    const validVerdicts = [...this.verdicts].filter(([key, { stat }]) => {
      const entry = findEntry(key)
      return entry && isSameOrAppended(stat, entry.stat)
    })
    if (validVerdicts.length !== this.verdicts.size) this.verdicts = new Map(validVerdicts)
  }
}
