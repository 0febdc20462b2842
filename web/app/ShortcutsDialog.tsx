import { For } from 'solid-js'
import { common } from '../i18n/common.ts'
import { defineTexts } from '../i18n/language.ts'
import { OPERATIONS } from '../operations/registry.ts'
import { Dialog } from '../ui/Dialog.tsx'
import { t } from './text.ts'

const descriptions = defineTexts({
  search: ['Search', '搜索'],
  views: ['Active, Archived, All, Trash', '活跃、已归档、全部、回收站'],
  moveCursor: ['Next or previous session', '下一个或上一个会话'],
  firstOrLast: ['First or last session', '第一个或最后一个会话'],
  toggleSubagents: ['Show or hide subagents', '展开或收起子代理'],
  openReader: ['Read the whole session', '阅读完整会话'],
  select: ['Select', '选择'],
  extendSelection: ['Extend the selection', '扩大选择范围'],
  selectAll: ['Select all that match', '选择所有匹配项'],
  undo: ['Undo', '撤销'],
  escape: ['Clear the selection, or go back', '清除选择或返回'],
})

type HelpLine = [description: string, keyLabels: readonly string[]]

const getHelpLines = (): HelpLine[] => [
  [descriptions.search, ['/']],
  [descriptions.views, ['1', '2', '3', '4']],
  [descriptions.moveCursor, ['↓', '↑', 'J', 'K']],
  [descriptions.firstOrLast, ['Home', 'End']],
  [descriptions.toggleSubagents, ['→', '←']],
  [descriptions.openReader, ['Enter']],
  [descriptions.select, ['X', 'Space']],
  [descriptions.extendSelection, ['Shift ↓', 'Shift ↑']],
  [descriptions.selectAll, [navigator.userAgent.includes('Mac') ? '⌘ A' : 'Ctrl A']],
  ...OPERATIONS.flatMap(({ shortcut, text }): HelpLine[] =>
    shortcut?.help ? [[text.shortcutHelp, shortcut.help.keyLabels]] : [],
  ),
  [descriptions.undo, ['Z']],
  [descriptions.escape, ['Esc']],
]

export default (props: { onClose(): void }) => (
  <Dialog
    title={t.shortcuts}
    onClose={props.onClose}
    buttons={
      <button type="button" class="button" onClick={props.onClose}>
        {common.close}
      </button>
    }
  >
    <dl class="stack shortcuts">
      <For each={getHelpLines()}>
        {([description, keys]) => (
          <div class="line">
            <dt class="grow">{description}</dt>
            <dd class="line">
              <For each={keys}>{(key) => <kbd>{key}</kbd>}</For>
            </dd>
          </div>
        )}
      </For>
    </dl>
  </Dialog>
)
