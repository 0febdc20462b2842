/** Groups the faults of a home's sessions by cause, for Health. */
import { type DshRelease, type Fault, isMessageLoss, waitsForUpgrade } from '../model/diagnosis.ts'
import {
  type DiagnosisReport,
  type FaultGroup,
  isLaterRelease,
  type ReportedSession,
} from '../model/diagnosis-report.ts'
import type { CodedMessage } from '../model/messages/message.ts'
import { renderMessage } from '../model/messages/render.ts'
import type { Session } from '../model/session.ts'
import type { HomeState } from './home-state.ts'

const toReportedSession = (
  { id, title, untitled, kind, archived, foreignCwd }: Session,
  cause: CodedMessage,
): ReportedSession => ({
  id,
  title,
  untitled,
  kind,
  archived,
  foreignCwd,
  cause,
  message: renderMessage(cause),
})

function describeGroup({ kind, cause }: Fault): Omit<FaultGroup, 'sessions'> {
  const { plugin, eventType } = kind === 'unknown-event' ? (cause.params ?? {}) : {}
  if (plugin) return { id: `${kind}:plugin:${plugin}`, kind, plugin }
  return eventType ? { id: `${kind}:type:${eventType}`, kind, eventType } : { id: kind, kind }
}

function addFault(groups: Map<string, FaultGroup>, session: Session, fault: Fault, release: DshRelease): void {
  const group = describeGroup(fault)
  const { sessions } = groups.getOrInsert(group.id, { ...group, sessions: [] })
  const { cause, count, releases } = fault
  const previous = sessions.at(-1)
  if (previous?.id === session.id) {
    previous.count += count
    previous.releases = [...new Set([...previous.releases, ...releases])].sort()
  } else
    sessions.push({
      ...toReportedSession(session, cause),
      count,
      releases,
      waitsForUpgrade: waitsForUpgrade(fault, release),
    })
}

const sortGroups = (groups: Map<string, FaultGroup>) =>
  [...groups.values()].sort((a, b) => b.sessions.length - a.sessions.length || a.id.localeCompare(b.id))

export function buildDiagnosisReport({ release, snapshot, diagnosisService }: HomeState): DiagnosisReport {
  const [refused, beforeUpgrade] = [new Map<string, FaultGroup>(), new Map<string, FaultGroup>()]
  const unchecked: ReportedSession[] = []
  let [checkedCount, pendingCount] = [0, 0]
  for (const session of snapshot.live.sessions.toSorted((a, b) => (b.lastActivity ?? 0) - (a.lastActivity ?? 0))) {
    const diagnosis = snapshot.getDiagnosis(session)
    // A record whose log is missing has no entry, and nothing to check.
    const [entry] = snapshot.getEntries(session)
    if (entry && diagnosisService.isAwaitingVerdict(entry)) pendingCount++
    else if (diagnosis?.unchecked) unchecked.push(toReportedSession(session, diagnosis.unchecked))
    else if (diagnosis) checkedCount++
    for (const fault of diagnosis?.faults ?? []) {
      const releases = fault.releases.filter((other) => isMessageLoss(fault) || session.refusedBy.includes(other))
      if (releases.includes(release.value)) addFault(refused, session, fault, release.value)
      else if (releases.some((other) => isLaterRelease(other, release.value)))
        addFault(beforeUpgrade, session, fault, release.value)
    }
  }
  return {
    release,
    diagnosing: pendingCount > 0,
    checkedCount,
    pendingCount,
    refused: sortGroups(refused),
    beforeUpgrade: sortGroups(beforeUpgrade),
    unchecked,
  }
}
