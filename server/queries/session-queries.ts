/** Read-only session queries for the page and the MCP tools. */
import type { CatalogEntry } from '../catalog/entry.ts'
import type { SessionCache } from '../catalog/session-cache.ts'
import type { Snapshot } from '../catalog/snapshot.ts'
import { createEmptySummary } from '../dsh/log/summary.ts'
import { createError } from '../model/error.ts'
import { filterSessions, groupByProject, sumFamilyBytes } from '../model/filter.ts'
import { buildListing } from '../model/listing.ts'
import {
  KIND_FILTERS,
  LARGE_SESSION_BYTES,
  type ListQuery,
  type MatchList,
  type Overview,
  type SessionFilters,
  type SessionList,
  STATE_FILTERS,
} from '../model/query.ts'
import { needsRepair } from '../model/repairable.ts'
import { type Session, type SessionDetail, type SessionLink, UNREGISTERED_PROJECT_ID } from '../model/session.ts'
import { type DirectoryStates, isProjectMissing, listProjectPaths, readSessionDirectory } from './directory-report.ts'
import { searchFullText } from './search.ts'
import type { TranscriptReader } from './transcript-reader.ts'

export interface Pagination {
  offset: number
  limit: number
}

const selectTree = (snapshot: Snapshot, { state }: Pick<SessionFilters, 'state'>) =>
  state === 'trash' ? snapshot.trash : snapshot.live
const toSessionLink = ({ id, title, untitled, kind, trashedAt }: Session): SessionLink => ({
  id,
  title,
  untitled,
  kind,
  trashedAt,
})
export const sumSessionBytes = (sessions: Session[]) => sessions.reduce((sum, { bytes }) => sum + bytes, 0)

type QueriedCache = Pick<SessionCache, 'getSnapshot' | 'findEntry' | 'indexer' | 'relocations' | 'trashManifests'>
type StoreProvider = Pick<TranscriptReader, 'getStore'>

export class SessionQueries {
  readonly #sessionCache: QueriedCache
  readonly #transcriptReader: StoreProvider
  readonly #directories: DirectoryStates

  constructor(sessionCache: QueriedCache, transcriptReader: StoreProvider, directories: DirectoryStates) {
    this.#directories = directories
    this.#sessionCache = sessionCache
    this.#transcriptReader = transcriptReader
  }

  async listSessions(query: ListQuery, { offset, limit }: Pagination): Promise<SessionList> {
    const { rows, depths, searchResult, ...totals } = await this.#queryListing(query)
    const page = rows.slice(offset, offset + limit)
    const hits = await searchResult?.readHits(page.map(({ id }) => id))
    const items = page.map((session) => ({ ...session, depth: depths.get(session) ?? 0, hit: hits?.get(session.id) }))
    return { total: rows.length, ...totals, items }
  }

  async listMatches(query: ListQuery): Promise<MatchList> {
    const { rows, depths } = await this.#queryListing({ ...query, collapse: [] })
    return {
      items: rows.map((session) => [session.id, session.familyBytes, session.project, depths.get(session) ?? 0]),
      parents: rows.flatMap(({ id, kind, orphan, parentId }) =>
        kind === 'subagent' && !orphan && parentId !== null ? [[id, parentId]] : [],
      ),
      repairable: rows.filter(needsRepair).map(({ id }) => id),
    }
  }

  /** Returns only the sessions with a full-text match, by descending relevance. */
  async searchSessions(filters: SessionFilters, { offset, limit }: Pagination) {
    const { rows, searchResult } = await this.#queryListing({ ...filters, text: true, sort: 'relevance' })
    const matchingSessions = rows.filter(({ id }) => searchResult?.scores.has(id))
    const page = matchingSessions.slice(offset, offset + limit)
    const hits = await searchResult?.readHits(page.map(({ id }) => id))
    const items = page.flatMap(({ id, title, cwd, archived, lastActivity }) => {
      const hit = hits?.get(id)
      return hit ? { sessionId: id, title, cwd, archived, lastActivity, ...hit } : []
    })
    return { total: matchingSessions.length, items }
  }

  async getOverview({ state, project }: Pick<SessionFilters, 'state' | 'project'>): Promise<Overview> {
    await this.#directories.refreshStates(listProjectPaths(this.#sessionCache.getSnapshot()))
    const snapshot = this.#sessionCache.getSnapshot()
    const listFolded = (filters: SessionFilters) => {
      const tree = selectTree(snapshot, filters)
      return filterSessions(tree, tree.sessions, { ...filters, fold: true }, Date.now())
    }
    const countMatches = (filters: Partial<SessionFilters>) => listFolded({ state, project, ...filters }).length
    const sessionsByProject = groupByProject(listFolded({ state }))
    const projects = [...snapshot.projects.values()]
      .filter(({ id }) => sessionsByProject.has(id) || (id !== UNREGISTERED_PROJECT_ID && state !== 'trash'))
      .map((listedProject) => ({
        ...listedProject,
        count: sessionsByProject.get(listedProject.id)?.length ?? 0,
        bytes: sumFamilyBytes(selectTree(snapshot, { state }), sessionsByProject.get(listedProject.id) ?? []),
        missing: isProjectMissing(this.#directories, listedProject.path),
      }))
      .sort(
        (a, b) =>
          Number(a.id === UNREGISTERED_PROJECT_ID) - Number(b.id === UNREGISTERED_PROJECT_ID) || b.bytes - a.bytes,
      )
    return {
      states: Object.fromEntries(
        STATE_FILTERS.map((stateFilter) => [stateFilter, listFolded({ state: stateFilter }).length]),
      ) as Overview['states'],
      bytes: { sessions: sumSessionBytes(snapshot.live.sessions), trash: sumSessionBytes(snapshot.trash.sessions) },
      projects,
      facets: {
        ...(Object.fromEntries(KIND_FILTERS.map((kind) => [kind, countMatches({ kind })])) as Overview['facets']),
        large: countMatches({ size: LARGE_SESSION_BYTES }),
        problems: countMatches({ problems: true }),
      },
    }
  }

  /** If `id` exists both in the home and in the trash, `trashed` selects which is returned. */
  getSession(id: string, trashed = false): { session: Session; entry: CatalogEntry | undefined } {
    const { live, trash, getEntries } = this.#sessionCache.getSnapshot()
    const session = trashed ? (trash.get(id) ?? live.get(id)) : (live.get(id) ?? trash.get(id))
    if (!session) throw createError('operation.session-not-found', { id })
    return { session, entry: getEntries(session)[0] }
  }

  async getSessionDetail(id: string, trashed = false): Promise<SessionDetail> {
    const { session, entry } = this.getSession(id, trashed)
    const snapshot = this.#sessionCache.getSnapshot()
    const { live, trash, getDiagnosis } = snapshot
    const { entryCount, inheritedCount, messageCount, toolCallCounts, tokens, model } =
      entry?.indexState?.summary ?? createEmptySummary()
    const parent = live.get(session.parentId) ?? trash.get(session.parentId)
    const children = [...live.sessions, ...trash.sessions].filter(({ parentId }) => parentId === id)
    const records = entry?.trashed ? this.#sessionCache.trashManifests.lookUp(entry.location).item?.records : undefined
    return {
      ...session,
      format: entry?.header?.version ?? null,
      revision: entry?.stat.logIdentity ?? null,
      diagnosis: getDiagnosis(session) ?? null,
      entries: entryCount,
      inherited: inheritedCount,
      messages: messageCount,
      toolCalls: toolCallCounts.reduce((sum, [, calls]) => sum + calls, 0),
      tools: toolCallCounts.map(([name, calls]) => ({ name, calls })).sort((a, b) => b.calls - a.calls),
      tokens,
      model: model ?? null,
      data: {
        log: entry !== undefined,
        cache: entry?.trashed
          ? Boolean(records?.cacheRow ?? records?.cacheFile)
          : await this.#sessionCache.indexer.hasCacheRecord(id),
      },
      directory: await readSessionDirectory(session, snapshot, this.#directories),
      parent: parent ? toSessionLink(parent) : null,
      children: children.sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0)).map(toSessionLink),
    }
  }

  async #queryListing(query: ListQuery) {
    const { q, text, state } = query
    const searchResult =
      q && text ? await searchFullText(this.#sessionCache, this.#transcriptReader, q, state === 'trash') : undefined
    const snapshot = this.#sessionCache.getSnapshot()
    const context = { projects: snapshot.projects, now: Date.now(), scores: searchResult?.scores }
    return { ...buildListing(selectTree(snapshot, query), query, context), searchResult }
  }
}
