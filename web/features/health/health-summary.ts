/** Merges the findings of a health report with its diagnosis, so that each fault of a session is listed once. */
import type { DiagnosisReport, FaultGroup, FaultySession } from '../../../server/model/diagnosis-report.ts'
import type { DirectoryReport, Finding } from '../../../server/model/health.ts'
import { isRepairableIssue, isSameDamage } from '../../../server/model/repairable.ts'

export interface ListedSession extends FaultySession {
  /** The finding for the same damage. It is not listed itself, so the session offers its fix. */
  finding?: Finding
}

export type ListedGroup = Omit<FaultGroup, 'sessions'> & { sessions: ListedSession[] }

/** Returns the id of the session whose repair resolves `finding`, if there is one. */
export const getRepairableId = ({ code, session, copies }: Finding) =>
  session && isRepairableIssue(code, session) && !copies ? session.id : undefined

/** Returns the distinct ids in `groups` that a repair can help before an upgrade. */
export const listRepairableIds = (groups: FaultGroup[]) => [
  ...new Set(
    groups.flatMap(({ sessions }) =>
      sessions.flatMap(({ id, waitsForUpgrade, foreignCwd }) => (waitsForUpgrade || foreignCwd ? [] : id)),
    ),
  ),
]

/** A dropped tail is the effect of a bad row. Health lists the two once, while the session's row shows both. */
const causesDroppedTail = (code: Finding['code'], kind: FaultGroup['kind']) =>
  kind === 'dropped-tail' && isSameDamage(code, 'numbering')

export const FOREIGN_CWD_GROUP_ID = 'foreign-cwd'

/** Returns one group, or none, of the sessions in `groups` that only a move or a relink can help. */
function groupForeignSessions(groups: FaultGroup[]): ListedGroup[] {
  const sessionsById = new Map(
    groups.flatMap(({ sessions }) => sessions.filter(({ foreignCwd }) => foreignCwd)).map((each) => [each.id, each]),
  )
  return sessionsById.size ? [{ id: FOREIGN_CWD_GROUP_ID, kind: 'header', sessions: [...sessionsById.values()] }] : []
}

interface HealthReport {
  findings: Finding[]
  diagnosis: DiagnosisReport
  directories: DirectoryReport
}

const countDirectoryProblems = ({ missingProjects, adoptable, missingDirectories }: DirectoryReport) =>
  missingProjects.length + adoptable.length + missingDirectories.length

export function summarizeHealth({ findings, diagnosis, directories }: HealthReport) {
  const findingsBySessionId = Map.groupBy(findings, ({ session }) => session?.id)
  const refusedIdsByGroup = new Map(diagnosis.refused.map((group) => [group.id, new Set(listRepairableIds([group]))]))
  const mergedFindings = new Set<Finding>()

  /** A fatal finding, or one that a repair cannot resolve, replaces the group's entry. Any other merges into it. */
  const mergeFindings = (groups: FaultGroup[], affectsHome: boolean) =>
    groups.flatMap((group): ListedGroup[] => {
      const sessions = group.sessions.flatMap((session): ListedSession[] => {
        if (session.foreignCwd) return []
        // If a cause remains for later releases after the session's repair, it is listed then.
        if (!affectsHome && refusedIdsByGroup.get(group.id)?.has(session.id)) return []
        const finding = findingsBySessionId
          .get(session.id)
          ?.find(({ code }) => isSameDamage(code, group.kind) || (affectsHome && causesDroppedTail(code, group.kind)))
        if (!finding) return [session]
        if (!affectsHome || finding.fatal || !getRepairableId(finding)) return []
        mergedFindings.add(finding)
        return [{ ...session, finding }]
      })
      return sessions.length ? [{ ...group, sessions }] : []
    })

  const refused = [...groupForeignSessions(diagnosis.refused), ...mergeFindings(diagnosis.refused, true)]
  const refusedIds = [...new Set(refused.flatMap(({ sessions }) => sessions.map(({ id }) => id)))]
  const isUnreadable = (id: string) => findingsBySessionId.get(id)?.some(({ code }) => code === 'unreadable')
  return {
    fatalFindings: findings.filter(({ fatal }) => fatal),
    refused,
    refusedCount: refusedIds.length,
    nonFatalFindings: findings.filter((finding) => !finding.fatal && !mergedFindings.has(finding)),
    beforeUpgrade: mergeFindings(diagnosis.beforeUpgrade, false),
    unchecked: diagnosis.unchecked.filter(({ id }) => !isUnreadable(id)),
    /** Every session that needs a repair for the home's release. */
    repairableIds: [
      ...new Set([...findings.flatMap((finding) => getRepairableId(finding) ?? []), ...listRepairableIds(refused)]),
    ],
    /** The findings, the refused sessions that have none, and the directories that need a relink or a move. */
    problemCount:
      findings.length +
      refusedIds.filter((id) => !findingsBySessionId.has(id)).length +
      countDirectoryProblems(directories),
  }
}
