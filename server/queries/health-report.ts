import { computeDirectorySize } from '../dsh/stores/jsonl-store.ts'
import type { DiagnosisReport } from '../model/diagnosis-report.ts'
import type { DirectoryReport, Finding, Repair } from '../model/health.ts'
import { buildDiagnosisReport } from './diagnosis-report.ts'
import { buildDirectoryReport } from './directory-report.ts'
import { listFindings } from './findings.ts'
import type { HomeState } from './home-state.ts'

/** Builds the data of the Health screen: the findings, the diagnosis, the directories, and the repairs that can be undone. */
export async function buildHealthReport(homeState: HomeState): Promise<{
  findings: Finding[]
  diagnosis: DiagnosisReport
  directories: DirectoryReport
  repairs: Repair[]
}> {
  const { repairs } = homeState
  return {
    findings: listFindings(homeState).map(({ entry: _entry, ...finding }) => finding),
    diagnosis: buildDiagnosisReport(homeState),
    repairs: repairs.readUndoableRecords().map(({ backupPath: _backupPath, ...record }) => ({
      ...record,
      bytes: computeDirectorySize(repairs.getDirectory(record.id)),
    })),
    directories: await buildDirectoryReport(homeState.snapshot, homeState.directoryMonitor),
  }
}
