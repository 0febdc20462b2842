/** Reads transcript pages from the log itself. The catalog supplies only the checkpoint to start from. */

import { type CatalogEntry, isIndexed } from '../catalog/entry.ts'
import type { SessionCache } from '../catalog/session-cache.ts'
import type { Home } from '../dsh/home.ts'
import { classifyPrompts, mergeBatchesAtTurnStart, type TurnState } from '../dsh/log/prompts.ts'
import { parseToolResult, parseTranscriptEntry, TRANSCRIPT_EVENT_TYPES } from '../dsh/log/transcript.ts'
import { JsonlStore } from '../dsh/stores/jsonl-store.ts'
import { openSqliteStore, parseDatabasePath } from '../dsh/stores/sqlite/index.ts'
import { getGaps, type LogCursor, type SessionStore } from '../dsh/stores/store.ts'
import type { Issue } from '../model/issue.ts'
import { truncateText } from '../model/text.ts'
import { isConversationMessage, MAX_PREVIEW_STEPS, type Message, type OutlineItem } from '../model/transcript.ts'

const EVENT_TYPES_WITH_RESULTS: ReadonlySet<string> = new Set([...TRANSCRIPT_EVENT_TYPES, 'tool/result'])
/** The one extra step shows the page where steps were omitted. */
const PREVIEW_LIMITS = { messages: 6, consecutiveSteps: MAX_PREVIEW_STEPS + 1 }

export interface Checkpoint {
  index: number
  cursor?: LogCursor
}

/** Truncates each text of `message` to `maxLength`, or to ten times that for the `text` of a prompt or an answer. */
export function truncateMessage(message: Message, maxLength: number): Message {
  const { text, reasoning, tool } = message
  const maxTextLength = isConversationMessage(message) ? maxLength * 10 : maxLength
  const [reasoningLength, outputLength] = [reasoning?.length ?? 0, tool?.result?.text.length ?? 0]
  if (text.length <= maxTextLength && reasoningLength <= maxLength && outputLength <= maxLength) return message
  return {
    ...message,
    text: truncateText(text, maxTextLength),
    reasoning: reasoning && truncateText(reasoning, maxLength),
    tool: tool && {
      ...tool,
      result: tool.result && { ...tool.result, text: truncateText(tool.result.text, maxLength) },
    },
    clipped: text.length + reasoningLength + outputLength,
  }
}

type TranscriptCache = Pick<SessionCache, 'indexer' | 'findEntry' | 'relocations'>

export class TranscriptReader {
  readonly #sessionCache: TranscriptCache
  readonly #liveStore: SessionStore
  readonly #trashStore: SessionStore
  readonly #databases = new Map<string, SessionStore>()

  constructor(home: Home, sessionCache: TranscriptCache) {
    this.#sessionCache = sessionCache
    this.#liveStore = new JsonlStore(home.sessions)
    this.#trashStore = new JsonlStore(home.trash, false)
  }

  getStore({ location, trashed }: CatalogEntry): SessionStore {
    const file = parseDatabasePath(location)
    if (!file) return trashed ? this.#trashStore : this.#liveStore
    const store = this.#databases.get(file) ?? openSqliteStore(file)
    this.#databases.set(file, store)
    return store
  }

  /**
   * Yields the messages in order from `start`, with an `Issue` at each gap in the log. A tool call is buffered until
   * its result, if it has one, is attached.
   */
  async *readTranscript(entry: CatalogEntry, start: Checkpoint = { index: 0 }): AsyncGenerator<Message | Issue> {
    let { index } = start
    const bufferedItems: (Message | Issue)[] = []
    /** In call order. Some providers reuse one `callId` for several calls, whose results arrive in the same order. */
    let pendingCalls: NonNullable<Message['tool']>[] = []
    const turnState: TurnState = {}
    const batches = this.getStore(entry).readEvents(entry.location, entry.stat, {
      from: start.cursor,
      types: EVENT_TYPES_WITH_RESULTS,
    })
    for await (const batch of mergeBatchesAtTurnStart(batches)) {
      const [{ events }, gaps] = [batch, getGaps(batch)]
      classifyPrompts(turnState, events)
      for (const [position, event] of events.entries()) {
        const gap = gaps.get(position)
        if (gap) bufferedItems.push(gap)
        const toolResult = parseToolResult(event)
        const call = toolResult && pendingCalls.find(({ callId }) => callId === toolResult.callId)
        if (call) {
          call.result = toolResult.result
          pendingCalls.splice(pendingCalls.indexOf(call), 1)
        }
        // After these events, no pending call will receive a result.
        if (event.type === 'turn/end' || event.type === 'assistant/message') pendingCalls = []
        const message = parseTranscriptEntry(event, index)
        if (message) {
          index++
          bufferedItems.push(message)
          if (message.tool) pendingCalls.push(message.tool)
        }
        if (!pendingCalls.length) yield* bufferedItems.splice(0)
      }
      const lastGap = gaps.get(events.length)
      if (lastGap) bufferedItems.push(lastGap)
    }
    yield* bufferedItems
  }

  async *readMessages(entry: CatalogEntry, start?: Checkpoint): AsyncGenerator<Message> {
    for await (const item of this.readTranscript(entry, start)) if ('role' in item) yield item
  }

  /**
   * Returns the first prompts and answers and the first steps between them, up to `PREVIEW_LIMITS`. It never waits for
   * indexing.
   */
  async readPreview(entry: CatalogEntry): Promise<Message[]> {
    const previewMessages: Message[] = []
    let messageCount = 0
    let stepCount = 0
    for await (const message of this.readMessages(await this.#sessionCache.relocations.waitForEntry(entry))) {
      if (isConversationMessage(message)) stepCount = 0
      if (
        isConversationMessage(message) ||
        (message.role !== 'context' && stepCount++ < PREVIEW_LIMITS.consecutiveSteps)
      )
        previewMessages.push(message)
      if (isConversationMessage(message) && ++messageCount === PREVIEW_LIMITS.messages) break
    }
    return previewMessages
  }

  async readPage(
    cachedEntry: CatalogEntry,
    offset: number,
    limit: number,
  ): Promise<{ total: number; items: Message[] }> {
    const entry = await this.#refreshEntry(cachedEntry)
    const total = entry?.indexState?.summary.entryCount ?? 0
    const end = Math.min(offset + limit, total)
    const items: Message[] = []
    if (!entry || offset >= end) return { total, items }
    const [start] = await this.#sessionCache.indexer.findCheckpoints([[entry.key, offset]])
    for await (const message of this.readMessages(entry, start)) {
      if (message.index >= offset) items.push(message)
      if (message.index + 1 >= end) break
    }
    return { total, items }
  }

  async readOutline(cachedEntry: CatalogEntry): Promise<OutlineItem[]> {
    const entry = await this.#refreshEntry(cachedEntry)
    return entry ? this.#sessionCache.indexer.getOutline(entry.key) : []
  }

  close(): void {
    for (const store of this.#databases.values()) store.close()
  }

  /** Returns the current version of `cachedEntry`, after indexing its log if that is stale. */
  async #refreshEntry(cachedEntry: CatalogEntry): Promise<CatalogEntry | undefined> {
    const entry = await this.#sessionCache.relocations.waitForEntry(cachedEntry)
    if (isIndexed(entry) && this.getStore(entry).statSession(entry.location)?.fingerprint === entry.stat.fingerprint)
      return entry
    await this.#sessionCache.indexer.indexLocations([entry.location])
    return this.#sessionCache.findEntry(entry.key)
  }
}
