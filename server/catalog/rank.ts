import type { SearchTerm } from '../model/tokenizer.ts'
import { type CatalogDatabase, KEY_SPAN, PART_SPAN } from './database.ts'

/** Three values per session that contains every term: key, score, and the first entry index of its best passage. */
export type Ranking = Float64Array

/** `words` contain only letters and digits, so nothing inside the quotes can be parsed as an FTS5 operator. */
const toFtsExpression = ({ words, prefix }: SearchTerm) => `"${words.join(' ')}"${prefix ? '*' : ''}`
const getSessionKey = (passageId: number) => Math.floor(passageId / KEY_SPAN)

/**
 * A variant of BM25 in which each session is a document. A term's weight grows with its rarity and with the number of
 * the session's passages that contain it. The score doubles if all terms occur in one passage, and again if they match
 * as whole words.
 */
export function rankSessions(
  db: CatalogDatabase,
  terms: SearchTerm[],
  getEntryCount: (key: number) => number,
  sessionCount: number,
): Ranking {
  let candidates: Map<number, { score: number; bestPassageId: number }> | undefined
  let commonPassageIds: number[] = []

  for (const passageIds of terms
    .map((term) => db.findPassages(toFtsExpression(term)))
    .sort((a, b) => a.length - b.length)) {
    const termFrequencies = new Map<number, { count: number; firstPassageId: number }>()
    for (const passageId of passageIds) {
      const frequency = termFrequencies.get(getSessionKey(passageId))
      if (frequency) frequency.count++
      else termFrequencies.set(getSessionKey(passageId), { count: 1, firstPassageId: passageId })
    }
    const inverseFrequency = Math.log(1 + sessionCount / termFrequencies.size)
    const nextCandidates = new Map<number, { score: number; bestPassageId: number }>()
    for (const [key, { count, firstPassageId }] of termFrequencies) {
      const previousCandidate = candidates ? candidates.get(key) : { score: 0, bestPassageId: firstPassageId }
      const weight = count / (count + 0.5 + Math.sqrt(getEntryCount(key)) / 20)
      if (previousCandidate)
        nextCandidates.set(key, {
          score: previousCandidate.score + inverseFrequency * weight,
          bestPassageId: previousCandidate.bestPassageId,
        })
    }
    const passageIdSet = candidates && new Set(passageIds)
    commonPassageIds = passageIdSet ? commonPassageIds.filter((passageId) => passageIdSet.has(passageId)) : passageIds
    candidates = nextCandidates
  }

  const boostScores = (passageIds: number[]) => {
    for (const [index, passageId] of passageIds.entries()) {
      const candidate =
        getSessionKey(passageId) === getSessionKey(passageIds[index - 1] ?? -1)
          ? undefined
          : candidates?.get(getSessionKey(passageId))
      if (candidate) Object.assign(candidate, { score: candidate.score * 2, bestPassageId: passageId })
    }
  }
  if (terms.length > 1) boostScores(commonPassageIds)
  if (commonPassageIds.length && terms.some(({ prefix }) => prefix)) {
    boostScores(db.findPassages(terms.map((term) => toFtsExpression({ ...term, prefix: false })).join(' ')))
  }

  const ranking = new Float64Array((candidates?.size ?? 0) * 3)
  let writeIndex = 0
  for (const [key, { score, bestPassageId }] of candidates ?? []) {
    ranking[writeIndex++] = key
    ranking[writeIndex++] = score
    ranking[writeIndex++] = bestPassageId % PART_SPAN
  }
  return ranking
}
