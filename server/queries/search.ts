/** Full-text search. The index returns the matching sessions and passages; snippets are extracted from the logs. */
import { setImmediate } from 'node:timers/promises'
import pLimit from 'p-limit'
import type { CatalogEntry } from '../catalog/entry.ts'
import type { SessionCache } from '../catalog/session-cache.ts'
import { classifyPrompts, mergeBatchesAtTurnStart, type TurnState } from '../dsh/log/prompts.ts'
import { parseTranscriptEntry, TRANSCRIPT_EVENT_TYPES } from '../dsh/log/transcript.ts'
import { getErrorMessage } from '../model/error.ts'
import type { SearchScores } from '../model/filter.ts'
import type { SearchHit } from '../model/query.ts'
import { splitText } from '../model/text-chunks.ts'
import { buildSnippet, getSearchableText, matchTerms, parseSearchTerms, type SearchTerm } from '../model/tokenizer.ts'
import type { Checkpoint, TranscriptReader } from './transcript-reader.ts'

const SEARCHED_EVENT_TYPES: ReadonlySet<string> = new Set(TRANSCRIPT_EVENT_TYPES)
const MAX_OPEN_LOGS = 16

export interface SearchResult {
  scores: SearchScores
  /** Reads the best hit of each session in `ids` that matched. */
  readHits(ids: string[]): Promise<Map<string, SearchHit>>
}

/** Finds the message that matches the most `terms`, in the passage that starts at transcript entry `firstIndex`. */
async function findBestHit(
  transcriptReader: Pick<TranscriptReader, 'getStore'>,
  entry: CatalogEntry,
  terms: SearchTerm[],
  firstIndex: number,
  start: Checkpoint,
): Promise<SearchHit | undefined> {
  let { index } = start
  let bestMatch: { hit: SearchHit; matchScore: number } | undefined
  // A move changes the header's length, and so may split a passage that is read from the start of the log.
  let remainingBatchCount = start.cursor ? 0 : 1
  const turnState: TurnState = {}
  const batches = transcriptReader
    .getStore(entry)
    .readEvents(entry.location, entry.stat, { from: start.cursor, types: SEARCHED_EVENT_TYPES })
  for await (const { events } of mergeBatchesAtTurnStart(batches)) {
    classifyPrompts(turnState, events)
    for (const event of events) {
      const message = parseTranscriptEntry(event, index)
      if (!message || index++ < firstIndex) continue
      const text = getSearchableText(message)
      for (const { chunk, offset } of splitText(text)) {
        // Yields to the event loop between the chunks of a long message.
        if (offset) await setImmediate()
        const { marks, matchScore } = matchTerms(chunk, terms)
        if (matchScore <= (bestMatch?.matchScore ?? -1)) continue
        const snippet = buildSnippet(
          text,
          marks.map(([from, to]) => [offset + from, offset + to]),
        )
        bestMatch = { hit: { ...snippet, index: message.index, role: message.role }, matchScore }
        if (matchScore === terms.length) return bestMatch.hit
      }
    }
    if (bestMatch && !remainingBatchCount--) break
  }
  return bestMatch?.hit
}

export async function searchFullText(
  sessionCache: Pick<SessionCache, 'indexer' | 'findEntry' | 'relocations'>,
  transcriptReader: Pick<TranscriptReader, 'getStore'>,
  query: string,
  trashed: boolean,
): Promise<SearchResult> {
  const terms = parseSearchTerms(query)
  const ranking = terms.length ? await sessionCache.indexer.rankSessions(terms) : []
  const scores = new Map<string, number>()
  const passages = new Map<string, { entry: CatalogEntry; firstIndex: number }>()
  for (let index = 0; index < ranking.length; index += 3) {
    const entry = sessionCache.findEntry(ranking[index] as number)
    if (entry?.trashed !== trashed) continue
    scores.set(entry.id, ranking[index + 1] as number)
    passages.set(entry.id, { entry, firstIndex: ranking[index + 2] as number })
  }

  async function readHits(ids: string[]) {
    const requestedPassages = await Promise.all(
      ids
        .flatMap((id) => passages.get(id) ?? [])
        .map(async (passage) => ({ ...passage, entry: await sessionCache.relocations.waitForEntry(passage.entry) })),
    )
    const checkpoints = await sessionCache.indexer.findCheckpoints(
      requestedPassages.map(({ entry, firstIndex }) => [entry.key, firstIndex]),
    )
    const hits = await pLimit(MAX_OPEN_LOGS).map(requestedPassages, ({ entry, firstIndex }, index) =>
      findBestHit(transcriptReader, entry, terms, firstIndex, checkpoints[index] as Checkpoint).catch(
        (error): SearchHit => {
          // The index says that the session matches, so it is listed without a snippet.
          console.error(`No snippet could be read from ${entry.location}: ${getErrorMessage(error)}`)
          return { snippet: '', marks: [], index: firstIndex, role: 'context' }
        },
      ),
    )
    return new Map(
      requestedPassages.flatMap(({ entry }, index) => (hits[index] ? [[entry.id, hits[index]] as const] : [])),
    )
  }
  return { scores, readHits }
}
