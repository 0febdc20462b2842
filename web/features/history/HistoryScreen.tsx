import './history.css'
import { keepPreviousData, useQuery } from '@tanstack/solid-query'
import { createSignal, createUniqueId, For, Show } from 'solid-js'
import { CHANGE_TABLE } from '../../../server/model/change-table.ts'
import { isMoveAction } from '../../../server/model/move.ts'
import type { Actor } from '../../../server/model/plan.ts'
import { getBaseName } from '../../../server/model/text.ts'
import { api, readResponse, toQueryParams } from '../../api/client.ts'
import { common } from '../../i18n/common.ts'
import { formatAge, formatBytes, formatTime, shortenPath } from '../../i18n/format.ts'
import { defineTexts, type TranslationPair } from '../../i18n/language.ts'
import { openUndoMoveDialog } from '../../operations/move/undo-move.ts'
import { OutcomeCounts, OutcomeLine, ScrollList } from '../../operations/PlanLists.tsx'
import { OPERATIONS } from '../../operations/registry.ts'
import { EmptyState } from '../../ui/EmptyState.tsx'
import { ChevronRight, History } from '../../ui/icons.tsx'
import { Page } from '../../ui/Page.tsx'

const PAGE_SIZE = 50

const t = defineTexts({
  description: [
    'Every change, newest first. The history keeps ids, paths and sizes, and no titles or conversation text.',
    '所有修改，最新的在前。记录中只保存 ID、路径和大小，不保存标题或对话内容。',
  ],
  empty: ['Nothing has been changed yet', '还没有任何修改'],
  undoRelink: ['Undo a relink', '撤销重新关联'],
  newer: ['Newer', '较新'],
  older: ['Older', '较早'],
})
const actorLabels = defineTexts({
  page: ['from the page', '页面操作'],
  policy: ['by a policy', '自动整理'],
  agent: ['by an agent', '智能体操作'],
} satisfies Record<Actor, TranslationPair>)

/** An action recorded by another version of dsh-attic may have no entry. */
const changesByAction = new Map<string, { text: { historyLabel: string }; resultName: 'id' | 'path' }>()
for (const { action, text } of OPERATIONS) changesByAction.set(action, { text, resultName: 'id' })
/** A Health fix is also recorded as `repair`, but with no `target`. */
const logRepairChange = changesByAction.get('repair')
for (const [action, { historyLabel, resultName }] of Object.entries(CHANGE_TABLE))
  changesByAction.set(action, { text: defineTexts({ historyLabel }), resultName })

const fetchHistory = (offset: number) =>
  readResponse(api.history.$get({ query: toQueryParams({ offset, limit: PAGE_SIZE }) }))
type HistoryEntry = Awaited<ReturnType<typeof fetchHistory>>['items'][number]

function HistoryItem(props: { entry: HistoryEntry }) {
  const [isOpen, setOpen] = createSignal(false)
  const getResultCount = () => Object.values(props.entry.counts).reduce((sum, count) => sum + count)
  const getChange = () =>
    props.entry.action === 'repair' && props.entry.target === 'log'
      ? logRepairChange
      : changesByAction.get(props.entry.action)
  const getLabel = () =>
    props.entry.action === 'undo-move' && props.entry.previousDirectory
      ? t.undoRelink
      : (getChange()?.text.historyLabel ?? '')
  const getResultName = ({ id, title, path }: HistoryEntry['results'][number]) =>
    title ?? (getChange()?.resultName === 'path' && path ? shortenPath(path) : id)
  const formatDirectories = ({ previousDirectory, directory }: HistoryEntry) =>
    directory && `${shortenPath(previousDirectory ?? '')} → ${shortenPath(directory)}`.trim()
  const subjectId = createUniqueId()
  function formatSubject(): string {
    const { previousDirectory, results } = props.entry
    // The subject of a relink is its project, which may have no session.
    if (previousDirectory) return getBaseName(previousDirectory)
    return getResultCount() === 1 && results[0] ? getResultName(results[0]) : common.sessionCount(getResultCount())
  }
  return (
    <div class="history-entry">
      <details class="apply" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span class="line">
            <ChevronRight size={13} />
            <strong class="apply-name">{getLabel()}</strong>
            <span class="clip" id={subjectId}>
              {formatSubject()}
            </span>
            <span class="muted small number grow apply-by">
              {actorLabels[props.entry.by]}
              {props.entry.bytes ? ` · ${formatBytes(props.entry.bytes)}` : ''}
            </span>
            <OutcomeCounts getCount={(outcome) => props.entry.counts[outcome]} />
            <span class="muted small number apply-time" title={formatTime(props.entry.time)}>
              {formatAge(props.entry.time)}
            </span>
          </span>
          <Show when={formatDirectories(props.entry)}>
            {(text) => <span class="muted small wrap apply-directories">{text()}</span>}
          </Show>
        </summary>
        <Show when={isOpen()}>
          <div class="stack tight apply-body">
            <ScrollList label={getLabel()} items={props.entry.results}>
              {(result) => <OutcomeLine result={result} name={getResultName(result)} />}
            </ScrollList>
            <p class="muted small">
              {formatTime(props.entry.time)}
              {getResultCount() > props.entry.results.length
                ? ` · ${common.andMore(getResultCount() - props.entry.results.length)}`
                : ''}
            </p>
          </div>
        </Show>
      </details>
      <Show when={isMoveAction(props.entry.action) && props.entry.counts.done}>
        <button
          type="button"
          class="button compact apply-undo"
          aria-describedby={subjectId}
          onClick={() => openUndoMoveDialog(props.entry.planId)}
        >
          {common.undo}…
        </button>
      </Show>
    </div>
  )
}

export default function HistoryScreen() {
  const [offset, setOffset] = createSignal(0)
  const historyQuery = useQuery(() => ({
    queryKey: ['history', offset()],
    queryFn: () => fetchHistory(offset()),
    placeholderData: keepPreviousData,
    reconcile: 'planId',
  }))
  return (
    <Page title={common.history} description={t.description} query={historyQuery}>
      {(page) => (
        <Show when={page().total} fallback={<EmptyState icon={History} title={t.empty} />}>
          <div class="card">
            <For each={page().items}>{(entry) => <HistoryItem entry={entry} />}</For>
          </div>
          <Show when={page().total > PAGE_SIZE}>
            <div class="line">
              <button
                type="button"
                class="button"
                data-repeatable
                disabled={!offset()}
                onClick={() => setOffset(offset() - PAGE_SIZE)}
              >
                {t.newer}
              </button>
              <button
                type="button"
                class="button"
                data-repeatable
                disabled={offset() + PAGE_SIZE >= page().total}
                onClick={() => setOffset(offset() + PAGE_SIZE)}
              >
                {t.older}
              </button>
            </div>
          </Show>
        </Show>
      )}
    </Page>
  )
}
