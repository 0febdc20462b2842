/** Plans the sessions of each benchmark home. Deterministic, so every worker process computes the same plan. */
import { join } from 'node:path'
import type { SessionHeader } from '../../server/dsh/stores/store.ts'
import type { Language } from './text.ts'
import { Random } from './text-random.ts'

const MB = 1e6
const YEAR_MS = 365 * 86_400_000
const LATEST_CREATED_AT = Date.UTC(2026, 5, 1)

const HEAVY_SPEC = {
  version: 0,
  sessionCount: 350,
  totalBytes: 250 * MB,
  largeLogBytes: [50 * MB, ...Array(8).fill(12 * MB)],
  projectCount: 12,
}

/**
 * `totalBytes` is the approximate compressed size of the home. The remainder after `largeLogBytes` is distributed
 * log-uniformly over the other sessions.
 */
const HOME_SPECS = {
  small: { version: 0, sessionCount: 30, totalBytes: 3 * MB, largeLogBytes: [0.6 * MB], projectCount: 4 },
  heavy: HEAVY_SPEC,
  heavyV4: { ...HEAVY_SPEC, version: 4 },
  wide: { version: 0, sessionCount: 13_000, totalBytes: 40 * MB, largeLogBytes: [0.1 * MB], projectCount: 60 },
  giant: { version: 0, sessionCount: 1, totalBytes: 160 * MB, largeLogBytes: [160 * MB], projectCount: 1 },
}

export type HomeName = keyof typeof HOME_SPECS
export const HOME_NAMES = Object.keys(HOME_SPECS) as HomeName[]

export interface PlannedSession {
  header: SessionHeader
  seed: number
  /** The log ends with the turn that takes it past this size. */
  targetBytes: number
  language: Language
  archived: boolean
  hasRareWord: boolean
  /** Most tool results are long test output, which gives the log a compression ratio of about 6. */
  hasLongToolOutput: boolean
}

/** The largest session comes first. */
export function planHome(name: HomeName, projectsDirectory: string): PlannedSession[] {
  const { version, sessionCount, totalBytes, largeLogBytes, projectCount } = HOME_SPECS[name]
  const random = new Random(sessionCount)
  const weights = Array.from({ length: sessionCount - largeLogBytes.length }, () =>
    random.nextLogUniform(100, name === 'wide' ? 400 : 20_000),
  )
  const computeSum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0)
  const bytesPerWeight = (totalBytes - computeSum(largeLogBytes)) / computeSum(weights)
  const plannedSessions: PlannedSession[] = []
  for (const [index, targetBytes] of [
    ...largeLogBytes,
    ...weights.map((weight) => weight * bytesPerWeight),
  ].entries()) {
    const parent =
      index >= largeLogBytes.length && random.nextBoolean(0.25) ? random.pickItem(plannedSessions) : undefined
    const projectNumber = random.nextLogUniform(1, projectCount)
    const rootFields = {
      id: `session-${random.nextUuid()}`,
      cwd: join(projectsDirectory, `${projectNumber % 4 ? 'project' : '项目'}-${projectNumber}`),
    }
    const subagentFields = parent &&
      !parent.header.origin && {
        id: random.nextUuid(),
        cwd: parent.header.cwd,
        parentSession: parent.header.id,
        origin: 'subagent',
      }
    plannedSessions.push({
      header: {
        version,
        createdAt: subagentFields ? parent.header.createdAt + 60_000 : LATEST_CREATED_AT - random.nextInt(YEAR_MS),
        ...(subagentFields || rootFields),
      },
      seed: index,
      targetBytes,
      language: random.nextBoolean(0.3) ? 'zh' : 'en',
      archived: !subagentFields && index > 0 && random.nextBoolean(0.4),
      hasRareWord: index % Math.ceil(sessionCount / 3) === 0,
      hasLongToolOutput: name === 'giant',
    })
  }
  return plannedSessions
}
