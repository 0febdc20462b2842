/** Computes a session's repaired log, and verifies it with the diagnosis. It writes nothing. */
import { isAbsolute } from 'node:path'
import { type RepairSummary, type RepairTarget, waitsForUpgrade } from '../../model/diagnosis.ts'
import { createError } from '../../model/error.ts'
import { createMessage } from '../../model/messages/message.ts'
import { type CheckedLog, countLostMessages, diagnoseLogs } from '../diagnosis/diagnose.ts'
import type { LogEnvironment } from '../diagnosis/environment.ts'
import { findGeneration, type Generation, listGenerations } from '../diagnosis/generations.ts'
import { isHeader, LogCheck } from '../diagnosis/log-check.ts'
import { checkGenerations } from '../diagnosis/session-diagnoser.ts'
import { ALL_RULES, applyRules } from './apply-rules.ts'
import { keepsEveryText } from './conversation-texts.ts'
import { describeChange, FindingList, type Report } from './findings.ts'
import { type LoadedLog, loadLog, serializeLog } from './load-log.ts'
import { reconstructHeader } from './lost-header.ts'
import { reduceToConversation } from './rebuild.ts'
import { recoverMessages } from './recover-messages.ts'
import { renumberLog } from './renumber.ts'
import { combineRequirements, getRequirements, type Requirements } from './requirements.ts'
import type { JsonObject, ParsedLog } from './rows.ts'
import { upgradeLegacyShapes } from './rules/legacy.ts'
import { repairNumbering } from './rules/numbering.ts'

export interface SessionRepair {
  summary: RepairSummary
  /** The name of the generation to replace. */
  file: string
  /** The decoded log, header first. Absent if the file stays as it is. */
  content?: Uint8Array
}

/** One rule's change can give an earlier rule work. */
const MAX_PASS_COUNT = 3
const ignoreFinding: Report = () => {}

function checkLines([headerLine, ...lines]: Buffer[], { version, compressed }: Generation): CheckedLog {
  const check = new LogCheck(headerLine, version)
  for (const line of lines) check.addLine(line)
  if (compressed) check.framedLineCount = check.lineCount
  return { version, check }
}

class SessionRepairer {
  readonly #generations: Generation[]
  readonly #generation: Generation
  readonly #target: RepairTarget
  readonly #environment: LogEnvironment
  readonly #findingList = new FindingList()
  /** The checks of the generations that stay. */
  #otherLogs: CheckedLog[] = []

  constructor(directory: string, { release, preservedRelease }: RepairTarget, environment: LogEnvironment) {
    this.#generations = listGenerations(directory)
    const generation = findGeneration(this.#generations, release)
    if (!generation) throw createError('repair.newer-format', { release })
    const isShared = preservedRelease && findGeneration(this.#generations, preservedRelease) === generation
    this.#generation = generation
    this.#target = { release, preservedRelease: isShared ? preservedRelease : undefined }
    this.#environment = environment
  }

  async repair(): Promise<SessionRepair> {
    const { report } = this.#findingList
    const otherGenerations = this.#generations.filter((generation) => generation !== this.#generation)
    const results = await Promise.allSettled(otherGenerations.map((generation) => checkGenerations([generation])))
    this.#otherLogs = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
    const original = await loadLog(this.#generation, report, this.#reconstructHeader())
    const hasOlderMessages = this.#otherLogs.some(
      ({ version, check }) => version < this.#format && check.messageKeys.length,
    )
    if (!original.headerLine && !original.rows.length && !hasOlderMessages) throw createError('repair.no-header')
    const { cwd } = original.header
    if (cwd !== undefined && (typeof cwd !== 'string' || !isAbsolute(cwd)))
      throw createError('repair.foreign-directory')

    const reframed = await this.#verifyLog(original, original)
    if (!reframed.faults.length) return this.#createRepair(reframed)
    const recovered = await this.#recoverLostMessages(original, reframed.check)
    const repaired = await this.#applyRulesUntilValid(recovered, original, report)
    const isAcceptable = ({ faults, log }: typeof repaired) =>
      !faults.length && keepsEveryText(recovered.rows, log.rows)
    if (isAcceptable(repaired)) return this.#createRepair(repaired)

    const conversation = renumberLog(reduceToConversation(repaired.log, this.#format), this.#format, ignoreFinding)
    const rebuilt = await this.#applyRulesUntilValid(conversation, original, ignoreFinding)
    if (!isAcceptable(rebuilt))
      throw createError('repair.failed', { cause: rebuilt.faults[0]?.cause ?? createMessage('repair.loses-text') })
    report('other')
    return this.#createRepair(rebuilt, true)
  }

  get #format(): number {
    return this.#generation.version
  }

  get #requirements(): Requirements {
    const { release, preservedRelease } = this.#target
    const requirements = getRequirements(this.#format, release, this.#environment)
    if (!preservedRelease) return requirements
    const preserved = getRequirements(this.#format, preservedRelease, this.#environment)
    return combineRequirements(requirements, preserved)
  }

  #reconstructHeader(): JsonObject | undefined {
    const otherHeader = this.#otherLogs.map(({ check }) => check.skeleton.log.header).find(isHeader)
    return reconstructHeader(this.#generation, this.#environment.workingDirectories ?? [], otherHeader)
  }

  /** The result's `faults` omit those that must wait for the upgrade. */
  async #applyRulesUntilValid(log: ParsedLog, original: LoadedLog, report: Report) {
    for (let pass = 1, currentLog = log; ; pass++) {
      currentLog = applyRules(currentLog, ALL_RULES, this.#requirements, report)
      const verified = await this.#verifyLog(currentLog, original)
      const faults = verified.faults.filter((fault) => !waitsForUpgrade(fault, this.#target.preservedRelease))
      if (!faults.length || pass === MAX_PASS_COUNT) return { ...verified, faults, log: currentLog }
    }
  }

  /** `faults` are those that affect the target. */
  async #verifyLog(log: ParsedLog, original: LoadedLog) {
    const lines = serializeLog(log, original)
    const checkedLog = checkLines(lines, this.#generation)
    const logs = [checkedLog, ...this.#otherLogs].sort((a, b) => b.version - a.version)
    const releases = [this.#target.release, this.#target.preservedRelease].filter((release) => release !== undefined)
    const { faults } = await diagnoseLogs(logs, this.#environment, releases)
    return { lines, logs, check: checkedLog.check, faults }
  }

  async #recoverLostMessages(original: ParsedLog, check: LogCheck): Promise<ParsedLog> {
    const { report } = this.#findingList
    let log = original
    for (const generation of this.#generations.filter(({ version }) => version < this.#format)) {
      const older = this.#otherLogs.find(({ version }) => version === generation.version)
      const count = older ? countLostMessages(older.check, check) : 0
      if (!count) continue
      report('lost-messages', undefined, { count })
      const olderRequirements = getRequirements(generation.version, this.#target.release, this.#environment)
      const olderRules = [repairNumbering, upgradeLegacyShapes]
      const olderLog = applyRules(
        await loadLog(generation, ignoreFinding, original.header),
        olderRules,
        olderRequirements,
        ignoreFinding,
      )
      const numberedLog = applyRules(log, [repairNumbering], this.#requirements, report)
      log = renumberLog(recoverMessages(numberedLog, olderLog), this.#format, report)
    }
    return log
  }

  async #createRepair(
    { lines, logs }: { lines: Buffer[]; logs: CheckedLog[] },
    isRebuilt = false,
  ): Promise<SessionRepair> {
    const { refusedBy, faults } = await diagnoseLogs(logs, this.#environment)
    const { findings } = this.#findingList
    const changes = findings.map(describeChange)
    const changesEvents = findings.some(({ code }) => code !== 'crowded-header')
    return {
      summary: {
        changes: isRebuilt ? [...changes.slice(-1), ...changes.slice(0, -1)] : changes,
        isRebuilt,
        changesEvents,
        result: { refusedBy, faults },
      },
      file: this.#generation.name,
      content: findings.length ? Buffer.concat(lines) : undefined,
    }
  }
}

/** The same files give the same result. Throws a `repair.*` error if no result satisfies `target`. */
export const repairSession = async (directory: string, target: RepairTarget, environment: LogEnvironment) =>
  new SessionRepairer(directory, target, environment).repair()
