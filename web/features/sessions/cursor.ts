/** The keyboard cursor, tracked by session id. While a preview is open, the cursor is on the previewed session. */
import { useNavigate } from '@solidjs/router'
import { batch, createEffect, createMemo, createSignal, on, untrack } from 'solid-js'
import type { Action } from '../../../server/model/operation-table.ts'
import type { SessionListItem } from '../../../server/model/query.ts'
import { queryClient } from '../../api/client.ts'
import { createSessionQuery } from '../../api/queries.ts'
import { findShortcutAction, getOperation, getSessionState, OPERATIONS } from '../../operations/registry.ts'
import { runOperation } from '../../operations/run-operation.tsx'
import type { SelectionContext } from '../../operations/selection.ts'
import { useKeys } from '../../ui/keys.ts'
import { showErrorToast } from '../../ui/toast.ts'
import { expandedSessions, type ListState } from './list-state.ts'
import { buildReaderHref, toSessionRef, useView } from './view.ts'

const PAGE_ROW_COUNT = 10
/** In a narrow viewport the preview covers the list, so moving the cursor must not open it. */
const hasRoomForPreview = () => matchMedia('(width >= 1180px)').matches

const OPERATION_KEYS = OPERATIONS.flatMap(({ shortcut }) => shortcut?.keys ?? [])

export function createCursor(state: ListState, scrollToRow: (index: number) => void) {
  const { view, updateView } = useView()
  const navigate = useNavigate()
  const { list, getRow, selection } = state
  const [cursorId, setCursorId] = createSignal(view().session)
  /** The row that the cursor is moving to, until that row has loaded. */
  const [pendingMove, setPendingMove] = createSignal<{ index: number; opensPreview: boolean }>()
  /** The cursor's row index, or -1 if its session is not among the loaded rows. */
  const index = createMemo(() => {
    const matchIndex = list.data?.items.findIndex(({ id }) => id === cursorId()) ?? -1
    return pendingMove()?.index ?? (matchIndex < 0 ? -1 : matchIndex + (list.data?.offset ?? 0))
  })
  const getCursorRow = () => (state.isCurrent() ? getRow(index()) : undefined)
  /** The cursor's last position in the list. Movement resumes from it when its session is no longer listed. */
  let lastPosition: { id: string; index: number } | undefined
  const getLoadedIds = () => list.data?.items.map(({ id }) => id) ?? []
  const setPreview = (row: SessionListItem | undefined, replace: boolean) =>
    updateView({ session: row?.id, at: row?.hit?.index }, replace)
  const setCursor = (id: string | undefined) =>
    batch(() => {
      setCursorId(id)
      setPendingMove(undefined)
    })

  function moveToRow(target: number, opensPreview = hasRoomForPreview() || view().session !== undefined): void {
    if (!list.data?.total) return
    const clampedIndex = Math.max(0, Math.min(target, list.data.total - 1))
    scrollToRow(clampedIndex)
    setPendingMove({ index: clampedIndex, opensPreview })
  }

  function moveByRows(step: number): void {
    if (index() >= 0 || cursorId() === undefined) moveToRow(index() + step)
    else
      state.withUncollapsedMatches((items) => {
        const matchIndex = index() >= 0 ? index() : items.findIndex(([id]) => id === cursorId())
        if (matchIndex >= 0 || !lastPosition) return moveToRow(matchIndex + step)
        // If the row at `lastPosition` was removed, its successor already has its index.
        const wasRemoved = items[lastPosition.index]?.[0] !== lastPosition.id
        moveToRow(lastPosition.index + step - (wasRemoved && step > 0 ? 1 : 0))
      })
  }

  createEffect(() => {
    const [move, cursorRow] = [pendingMove(), getCursorRow()]
    if (move && state.isCurrent() && move.index >= (list.data?.total ?? 0)) setPendingMove(undefined)
    if (!cursorRow) return
    lastPosition = { id: cursorRow.id, index: index() }
    if (!move) return
    setCursor(cursorRow.id)
    if (move.opensPreview) untrack(() => setPreview(cursorRow, view().session !== undefined))
  })
  createEffect(
    on(state.query, (query, previous) => {
      lastPosition = undefined
      setCursor(view().session ?? (query.state === previous?.state ? cursorId() : undefined))
    }),
  )
  const previewedId = createMemo(() => view().session)
  createEffect(on(previewedId, (id) => id !== undefined && setCursor(id)))

  /**
   * Runs `action`. If that removes the cursor's session from the list, the cursor moves to its successor, even if the
   * groups were reordered.
   */
  async function runAction(
    action: Action,
    ids: string[],
    { fromTrash = view().state === 'trash', context }: { fromTrash?: boolean; context?: SelectionContext } = {},
  ): Promise<void> {
    const [id, previousIndex, idsBefore] = [cursorId(), index(), getLoadedIds()]
    const doneIds = await runOperation({ action, ids, fromTrash }, 'if-needed', context)
    const idsAfter = getLoadedIds()
    if (id === undefined || !doneIds.includes(id) || cursorId() !== id || idsAfter.includes(id)) return
    // A session with no loaded row has no successor, so its preview stays to show its new state.
    if (!idsBefore.includes(id) && !getOperation(action).invalidatesPreview) return
    const hasSuccessor = idsBefore.includes(id) && idsAfter.length > 0
    const keepsPreview = hasSuccessor && hasRoomForPreview() && view().session !== undefined
    if (!keepsPreview && view().session !== undefined) setPreview(undefined, true)
    if (!hasSuccessor) return void setCursor(undefined)
    const successorId = idsBefore.slice(idsBefore.indexOf(id)).find((other) => idsAfter.includes(other))
    moveToRow(successorId ? idsAfter.indexOf(successorId) + (list.data?.offset ?? 0) : previousIndex, keepsPreview)
  }

  const runOnSelection = (action: Action) => {
    const [ids, fromTrash] = [selection().getIds(), view().state === 'trash']
    return state.getSelectionContext().then((context) => runAction(action, ids, { fromTrash, context }), showErrorToast)
  }

  /** The previewed session may have no row: its group or parent may be collapsed, or a filter may exclude it. */
  const getTargetId = () => (pendingMove() ? undefined : (getCursorRow()?.id ?? view().session))

  /** Acts on the selection if there is one, and otherwise on the cursor's session. */
  function runShortcut(key: string) {
    const { state: viewState } = view()
    if (selection().bytesById().size) {
      const action = findShortcutAction(key, viewState === 'all' ? 'active' : viewState)
      return action ? runOnSelection(action) : false
    }
    if (getTargetId() === undefined) return false
    return Promise.resolve(getCursorRow() ?? queryClient.fetchQuery(createSessionQuery(toSessionRef(view())))).then(
      (target) => {
        const action = findShortcutAction(key, getSessionState(target))
        return action && runAction(action, [target.id], { fromTrash: target.trashedAt !== null })
      },
      showErrorToast,
    )
  }
  const createRowHandler = (handler: (cursorRow: SessionListItem) => unknown) => () => {
    const cursorRow = getCursorRow()
    return cursorRow ? handler(cursorRow) : false
  }
  const createExtendHandler = (step: number) => () => {
    if (index() >= 0 || cursorId() === undefined)
      for (const row of [getCursorRow(), getRow(index() + step)]) if (row) state.selectRow(row, true)
    moveByRows(step)
  }
  const isFocusOutsideDetail = () => !document.activeElement?.closest('.detail')

  useKeys({
    j: () => moveByRows(1),
    k: () => moveByRows(-1),
    arrowdown: () => isFocusOutsideDetail() && moveByRows(1),
    arrowup: () => isFocusOutsideDetail() && moveByRows(-1),
    pagedown: () => isFocusOutsideDetail() && moveByRows(PAGE_ROW_COUNT),
    pageup: () => isFocusOutsideDetail() && moveByRows(-PAGE_ROW_COUNT),
    home: () => isFocusOutsideDetail() && moveToRow(0),
    end: () => isFocusOutsideDetail() && moveToRow(Number.POSITIVE_INFINITY),
    'shift+arrowdown|shift+j': createExtendHandler(1),
    'shift+arrowup|shift+k': createExtendHandler(-1),
    arrowright: createRowHandler(({ id, subagents }) => subagents > 0 && expandedSessions.toggle(id, true)),
    arrowleft: createRowHandler(({ id }) => expandedSessions.toggle(id, false)),
    enter: () =>
      getTargetId() !== undefined &&
      navigate(buildReaderHref({ ...view(), session: getTargetId(), at: getCursorRow()?.hit?.index })),
    'x| ': createRowHandler((cursorRow) => state.selectRow(cursorRow, !selection().has(cursorRow.id))),
    'mod+a': () => isFocusOutsideDetail() && state.selectMatching(true),
    ...Object.fromEntries(OPERATION_KEYS.map((key) => [key, () => runShortcut(key)])),
    escape: () =>
      selection().bytesById().size ? selection().clear() : view().session !== undefined && setPreview(undefined, false),
  })

  return {
    index,
    runAction,
    runOnSelection,
    moveToRow,
    openRow(row: SessionListItem) {
      setCursor(row.id)
      setPreview(row, false)
    },
  }
}

export type Cursor = ReturnType<typeof createCursor>
