import type { PlanNote } from '../../server/model/plan.ts'
import { defineTexts, pluralize, type TranslationPair } from '../i18n/language.ts'

export const planNoteTexts = defineTexts({
  'attachments-kept': [
    'Attached images and files stay, because other sessions may share them.',
    '附加的图片和文件会保留，因为其他会话可能也在使用。',
  ],
  'spill-kept': [
    'Large tool output stays in the system’s temporary folder (dsh-spill-…, dsh-subprocess-…), because a fork may still read it.',
    '较大的工具输出会留在系统临时文件夹（dsh-spill-…、dsh-subprocess-…）中，因为分支可能仍会读取。',
  ],
  'search-index-kept': [
    'DSH’s own search index keeps the text until you next search in DSH.',
    'DSH 自己的搜索索引会保留这些文字，直到你下次在 DSH 中搜索。',
  ],
  'trash-copy-kept': ['The trash holds another copy, which stays.', '回收站中还有另一份副本，它会保留。'],
  'no-trash': ['Sessions in a SQLite store have no trash.', 'SQLite 存储中的会话没有回收站。'],
  'damaged-copy-removed': [
    'A damaged file that a Health fix kept may hold their text, so it is deleted too.',
    '健康检查修复时保留的一个损坏文件可能含有它们的内容，因此会一并删除。',
  ],
  worktree: [
    'DSH may remove a clean git worktree that a session made. Its commits stay in the repository, but undoing does not bring the folder back.',
    'DSH 可能会移除会话创建的、没有未提交改动的 git worktree。提交仍保留在仓库中，但撤销不会恢复该文件夹。',
  ],
} satisfies Record<PlanNote, TranslationPair>)

export const t = defineTexts({
  nothingToChange: ['Nothing can be changed', '没有可以执行的操作'],
  prerequisiteNeeded: ['One step comes first', '还需要先完成一步'],
  included: ['Included', '包含的会话'],
  subagent: ['Subagent', '子代理'],
  skipped: [(n: number) => `${n.toLocaleString('en')} skipped`, (n: number) => `跳过 ${n} 个`],
  withSubagents: [(n: number) => `With ${pluralize(n, 'subagent')}`, (n: number) => `连同 ${n} 个子代理`],
  withoutSubagents: [
    (n: number) => (n === 1 ? 'This one only' : 'These only'),
    (n: number) => (n === 1 ? '仅此会话' : '仅这些会话'),
  ],
  hidden: ['Hidden by filters', '被筛选隐藏'],
  hiddenIncluded: [
    (n: number) =>
      `${pluralize(n, 'selected session is', 'selected sessions are')} hidden by the filters, and included here.`,
    (n: number) => `有 ${n} 个所选会话被筛选隐藏，也包含在此次操作中。`,
  ],
  unselected: ['Not selected', '未选择'],
  unselectedIncluded: [
    (n: number) =>
      n === 1
        ? '1 subagent that is not selected goes with its parent.'
        : `${pluralize(n, 'subagent')} that are not selected go with their parents.`,
    (n: number) => `有 ${n} 个未选择的子代理会随父会话一起处理。`,
  ],
  expired: ['The plan had expired, so nothing was changed. ', '原计划已过期，因此没有做任何修改。'],
  samePlan: ['The new plan is the same: confirm again to go ahead.', '新计划与原计划相同，再次确认即可继续。'],
  differentPlan: ['The new plan differs:', '新计划有以下不同：'],
  differentDetails: [
    'The new plan takes the same items, but its details differ. Check them below.',
    '新计划包含的项目不变，但细节有所不同，请在下方核对。',
  ],
  differences: ['Differences', '不同之处'],
  added: ['Added', '新增'],
  removed: ['No longer included', '不再包含'],
  larger: [
    (size: string, difference: string) => `It now takes ${size}, which is ${difference} more.`,
    (size: string, difference: string) => `现在共 ${size}，增加了 ${difference}。`,
  ],
  smaller: [
    (size: string, difference: string) => `It now takes ${size}, which is ${difference} less.`,
    (size: string, difference: string) => `现在共 ${size}，减少了 ${difference}。`,
  ],
  archiveOpenHint: [
    'A session that is open in DSH may be on your screen. Archiving closes it there.',
    '在 DSH 中打开的会话可能正显示在你的屏幕上，归档会在那里将它关闭。',
  ],
  forks: [
    (names: string) => `Forks stay, each with its own copy of the conversation: ${names}`,
    (names: string) => `分支会保留，且各自含有这段对话的副本：${names}`,
  ],
  unchangedFiles: ['Files that are not changed', '不会修改的文件'],
  mentionedIn: [
    (n: number) =>
      n === 1
        ? 'This file belongs to another plugin or is damaged. It is not changed, and may keep message text of what you delete:'
        : 'These files belong to other plugins or are damaged. They are not changed, and may keep message text of what you delete:',
    () => '以下文件属于其他插件或已损坏。它们不会被修改，其中可能仍保留被删除会话的消息内容：',
  ],
  exportFirst: ['Export first…', '先导出…'],
  phrasePrefix: ['To confirm, type', '请输入'],
  phraseSuffix: ['', '以确认'],
  largeDeletion: [
    (size: string) => `I understand that this is a large deletion: ${size} will be gone for good.`,
    (size: string) => `我知道这是一次大批量删除：${size} 将永久消失。`,
  ],
  working: ['Working…', '处理中…'],
  outcome: ['Outcome', '结果'],
  retryFailed: [(n: number) => `Retry the ${n.toLocaleString('en')} not done`, (n: number) => `重试未完成的 ${n} 个`],
  showMore: [(n: number) => `Show ${n.toLocaleString('en')} more`, (n: number) => `再显示 ${n} 个`],
  pending: [
    'Some of DSH’s records of it are updated once DSH restarts or stops',
    'DSH 中的部分记录会在它重启或退出后更新',
  ],
})

export const outcomeLabels = defineTexts({
  done: ['Done', '完成'],
  skipped: ['Skipped', '已跳过'],
  failed: ['Failed', '失败'],
})
