/** The session operations, with their text and presentation. The page shows their buttons in this order. */
import type { OperationEntry } from './operation-entry.ts'

const TOGGLE_KEYS = ['e']
const TRASH_KEYS = ['delete', '#', 'mod+backspace']

export const OPERATION_TABLE = {
  repair: {
    text: {
      verb: ['Repair…', '修复…'],
      question: [(subject) => `Repair ${subject}?`, (subject) => `修复 ${subject}？`],
      consequence: [
        () => 'Every prompt, answer and tool result that can be read is kept, in order.',
        () => '所有能读取的提问、回答和工具结果都会按原顺序保留。',
      ],
      toast: [(subject) => `Repaired ${subject}`, (subject) => `已修复 ${subject}`],
      confirmButton: ['Repair', '修复'],
      historyLabel: ['Repair', '修复日志'],
    },
    stores: ['jsonl'],
    requiresIssue: true,
    shortcut: { keys: ['r'], help: { keyLabels: ['R'] } },
  },
  archive: {
    text: {
      verb: ['Archive', '归档'],
      question: [(subject) => `Archive ${subject}?`, (subject) => `归档 ${subject}？`],
      consequence: [
        () => 'Archived sessions are hidden in DSH and kept whole. You can restore them at any time.',
        () => '归档的会话在 DSH 中隐藏，但完整保留，随时可以恢复。',
      ],
      toast: [(subject) => `Archived ${subject}`, (subject) => `已归档 ${subject}`],
    },
    states: ['active'],
    icon: 'Archive',
    variant: 'primary',
    shortcut: {
      keys: TOGGLE_KEYS,
      help: { keyLabels: ['E'], description: ['Archive, restore or put back', '归档、恢复或放回'] },
    },
  },
  unarchive: {
    text: {
      verb: ['Restore', '恢复'],
      question: [(subject) => `Restore ${subject}?`, (subject) => `恢复 ${subject}？`],
      consequence: [() => 'They show in DSH again.', () => '它们会重新显示在 DSH 中。'],
      toast: [(subject) => `Restored ${subject}`, (subject) => `已恢复 ${subject}`],
    },
    states: ['archived'],
    icon: 'ArchiveRestore',
    variant: 'primary',
    shortcut: { keys: TOGGLE_KEYS },
  },
  move: {
    text: {
      verb: ['Move to…', '移动到…'],
      question: [(subject) => `Move ${subject}?`, (subject) => `移动 ${subject}？`],
      consequence: [
        () =>
          'DSH will list them under the chosen project, and continue them in its folder. No project file is touched.',
        () => 'DSH 会把它们列在所选项目下，并在其文件夹中继续。不会改动任何项目文件。',
      ],
      toast: [(subject) => `Moved ${subject}`, (subject) => `已移动 ${subject}`],
      confirmButton: ['Move', '移动'],
      historyLabel: ['Move', '移动'],
    },
    stores: ['jsonl'],
    shortcut: {
      keys: ['m'],
      help: { keyLabels: ['M'], description: ['Move to a project or folder', '移动到项目或文件夹'] },
    },
  },
  trash: {
    text: {
      verb: ['Move to trash', '移到回收站'],
      question: [(subject) => `Move ${subject} to the trash?`, (subject) => `将 ${subject}移到回收站？`],
      consequence: [
        (size) =>
          `You can put them back until they are deleted. Their ${size} is freed only when the trash is emptied.`,
        (size) => `删除前都可以放回。清空回收站后才会释放这 ${size}。`,
      ],
      toast: [(subject) => `Moved ${subject} to the trash`, (subject) => `已将 ${subject}移到回收站`],
    },
    stores: ['jsonl'],
    icon: 'Trash',
    invalidatesPreview: true,
    shortcut: { keys: TRASH_KEYS, help: { keyLabels: ['Delete', '#'] } },
    dialogOptions: {
      subagents: true,
      archiveOpen: [
        (sessionCount) => `Archive ${sessionCount === 1 ? 'it' : 'the open ones'}, then move to the trash`,
        () => '先归档，再移到回收站',
      ],
    },
  },
  untrash: {
    text: {
      verb: ['Put back', '放回'],
      question: [(subject) => `Put back ${subject}?`, (subject) => `放回 ${subject}？`],
      consequence: [
        () => 'They go back to their projects, archived or not, as they were.',
        () => '它们会回到原来的项目，并保持原来的归档状态。',
      ],
      toast: [(subject) => `Put back ${subject}`, (subject) => `已放回 ${subject}`],
    },
    states: ['trash'],
    icon: 'Undo',
    variant: 'primary',
    invalidatesPreview: true,
    shortcut: { keys: TOGGLE_KEYS },
  },
  delete: {
    text: {
      verb: ['Delete…', '删除…'],
      question: [(subject) => `Delete ${subject} permanently?`, (subject) => `永久删除 ${subject}？`],
      consequence: [(size) => `This frees ${size}. It cannot be undone.`, (size) => `将释放 ${size}，此操作无法撤销。`],
      toast: [
        (subject, size) => `Deleted ${subject} and freed ${size}`,
        (subject, size) => `已删除 ${subject}，释放 ${size}`,
      ],
      sessionButton: ['Delete permanently…', '永久删除…'],
      confirmButton: ['Delete permanently', '永久删除'],
      historyLabel: ['Delete', '永久删除'],
      pendingSuffix: ['. DSH’s last records go when it restarts or stops', '。DSH 中残留的记录会在它重启或退出后清除'],
    },
    states: ['active', 'archived', 'trash'],
    icon: 'CircleX',
    variant: 'destructive',
    invalidatesPreview: true,
    // `trash` is listed earlier, so TRASH_KEYS delete only a session that is already in the trash.
    shortcut: { keys: ['shift+delete', 'shift+backspace', ...TRASH_KEYS], help: { keyLabels: ['Shift Delete'] } },
    dialogOptions: {
      subagents: true,
      archiveOpen: [
        (sessionCount) => (sessionCount === 1 ? 'Archive it, then delete' : 'Archive the open ones, then delete'),
        () => '先归档，再删除',
      ],
      exportFirst: true,
    },
  },
} as const satisfies Record<string, OperationEntry>

export type Action = keyof typeof OPERATION_TABLE
export const ACTIONS = Object.keys(OPERATION_TABLE) as [Action, ...Action[]]
