/** The changes that appear in the history and are not session operations. */
import type { Translation } from './operation-entry.ts'
import type { Action } from './operation-table.ts'
import type { PlanAction } from './plan.ts'

export interface ChangeEntry {
  historyLabel: Translation
  /** The field that names a result with no session title. */
  resultName: 'id' | 'path'
}

export const CHANGE_TABLE: Record<Exclude<PlanAction, Action> | 'repair', ChangeEntry> = {
  import: { historyLabel: ['Import', '导入'], resultName: 'id' },
  /** A Health fix. An entry with a `target` is the session operation of the same name. */
  repair: { historyLabel: ['Fix', '修复'], resultName: 'path' },
  'undo-repair': { historyLabel: ['Undo a fix', '撤销修复'], resultName: 'path' },
  'restore-log': { historyLabel: ['Undo a repair', '撤销会话修复'], resultName: 'id' },
  relink: { historyLabel: ['Relink', '重新关联'], resultName: 'id' },
  'undo-move': { historyLabel: ['Undo a move', '撤销移动'], resultName: 'id' },
  'remove-project': { historyLabel: ['Remove project', '移除项目'], resultName: 'path' },
}
