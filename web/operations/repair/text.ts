import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  planningTitle: ['Repair', '修复'],
  planning: ['Working out what has to change. Nothing is changed yet.', '正在分析需要修改的内容，尚未做任何修改。'],
  nothingToRepair: ['Nothing to repair', '没有需要修复的内容'],
  nothingYet: ['Nothing can be repaired yet', '暂时没有可以修复的内容'],
  notRepairable: ['Nothing can be repaired', '无法修复'],
  target: ['Repair for', '目标版本'],
  homeRelease: [(release: string) => `DSH ${release} (yours)`, (release: string) => `DSH ${release}（当前）`],
  preserve: [
    (release: string) => `Keep working in ${release} too`,
    (release: string) => `同时保持在 ${release} 中可用`,
  ],
  rebuiltOne: ['This log will be rebuilt.', '这份日志将被重建。'],
  rebuiltSome: [(n: number) => `${pluralize(n, 'log')} will be rebuilt.`, (n: number) => `有 ${n} 份日志将被重建。`],
  rebuiltHint: [
    'Small changes are not enough, so a new log is written from the title, prompts, answers and tool results. With no summaries, the model will be sent the whole conversation again.',
    '小幅修改不足以修复，因此会根据标题、提问、回答和工具结果写入一份新日志。摘要不会保留，模型将重新收到完整的对话。',
  ],
  breaksHome: [
    (subject: string, release: string) => `Once repaired, ${subject} will not work in your DSH ${release}.`,
    (subject: string, release: string) => `修复后，${subject}将无法在你当前的 DSH ${release} 中使用。`,
  ],
  breaksHomeHint: [
    (release: string) => `Go ahead only if you are switching to ${release}.`,
    (release: string) => `请仅在即将改用 ${release} 时继续。`,
  ],
  thisSession: ['this session', '这个会话'],
  changes: ['What will change', '将要修改的内容'],
  omissions: ['What DSH will no longer see', 'DSH 将不再看到的内容'],
  waiting: ['What has to wait for the upgrade', '需要等到升级之后的内容'],
  waitingHint: [
    (release: string) => `DSH ${release} would refuse these changes. Repair again once you have upgraded.`,
    (release: string) => `DSH ${release} 不接受这些修改，请在升级后再次修复。`,
  ],
  later: ['What a later DSH would still refuse', '更新版本的 DSH 仍不接受的内容'],
  laterHint: ['Health lists it under “Before you upgrade”.', '这些会列在健康检查的“升级之前”中。'],
  move: ['Move the log to the folder where DSH looks for it', '将日志移到 DSH 查找它的文件夹'],
  similar: [' (and similar)', '（及类似项）'],
  times: [(n: number) => `${n.toLocaleString('en')} times`, (n: number) => `${n} 处`],
  bySession: ['Changes by session', '按会话查看修改'],
  rebuiltBadge: ['Rebuilt', '重建'],
  breaksBadge: [(release: string) => `Not for ${release}`, (release: string) => `${release} 不可用`],
  unchanged: [
    (n: number) => `${pluralize(n, 'other session stays as it is', 'other sessions stay as they are')}.`,
    (n: number) => `其余 ${n} 个会话保持不变。`,
  ],
  worksAlready: [
    (release: string) => `DSH ${release} needs no change here.`,
    (release: string) => `对于 DSH ${release}，这里不需要任何修改。`,
  ],
  originalKept: [
    'The original is kept until you discard it in Health. Undo restores it exactly, but only until DSH next opens the session.',
    '原始日志会一直保留，直到你在健康检查中将它丢弃。撤销可以原样恢复，但仅限 DSH 下次打开该会话之前。',
  ],
  openSessionReloaded: [
    ' A session that is open in DSH now is reopened at once, so its repair cannot be undone.',
    '当前已在 DSH 中打开的会话会立即重新打开，因此它的修复无法撤销。',
  ],
  moveNotUndone: [' Undo does not move a log back.', '撤销不会把日志移回原处。'],
  moveOnly: [
    'The log is moved unchanged. There is no Undo, because in its old folder it stops DSH from starting.',
    '日志会原样移动。放回原处会导致 DSH 无法启动，因此不提供撤销。',
  ],
  undoQuestion: ['Undo this repair?', '撤销这次修复？'],
  undoImpossible: ['This repair cannot be undone now', '这次修复现在无法撤销'],
  undoHint: [
    'Each log goes back to exactly how it was, problem included. A session that DSH has opened since is skipped, so that nothing new is lost.',
    '日志会恢复原状，问题也会随之回来。修复后被 DSH 打开过的会话会被跳过，以免丢失新内容。',
  ],
  undone: [(subject: string) => `Undid the repair of ${subject}`, (subject: string) => `已撤销对 ${subject}的修复`],
})
