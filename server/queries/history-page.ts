import type { Snapshot } from '../catalog/snapshot.ts'
import type { Home } from '../dsh/home.ts'
import type { HistoryEntry } from '../model/plan.ts'
import { readHistoryPage } from '../state/history.ts'
import type { Pagination } from './session-queries.ts'

const MAX_RESULTS_PER_APPLY = 200

function summarizeApply({ results, ...apply }: HistoryEntry, { live, trash }: Snapshot) {
  const countResults = (outcome: string) => results.filter((result) => result.outcome === outcome).length
  const sortedResults = results.toSorted((a, b) => Number(a.outcome === 'done') - Number(b.outcome === 'done'))
  return {
    ...apply,
    counts: { done: countResults('done'), skipped: countResults('skipped'), failed: countResults('failed') },
    bytes: results.reduce((sum, { outcome, bytes = 0 }) => (outcome === 'done' ? sum + bytes : sum), 0),
    // The history stores no titles, so only a session that still exists has one.
    results: sortedResults.slice(0, MAX_RESULTS_PER_APPLY).map((result) => {
      const session = live.get(result.id) ?? trash.get(result.id)
      return { ...result, title: session?.untitled ? undefined : session?.title }
    }),
  }
}

/** Builds one page of the History screen, newest first. */
export function buildHistoryPage(home: Home, snapshot: Snapshot, { offset, limit }: Pagination) {
  const { total, items } = readHistoryPage(home, offset, limit)
  return { total, items: items.map((entry) => summarizeApply(entry, snapshot)) }
}
