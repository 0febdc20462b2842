import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  list: ['Sessions', '会话'],
  search: ['Search titles, ids and messages', '搜索标题、ID 和消息'],
  clearSearch: ['Clear the search', '清除搜索'],
  sort: ['Sort', '排序'],
  reverse: ['Reverse the order', '反转顺序'],
  layout: ['Layout', '布局'],
  grouped: ['By project', '按项目'],
  flat: ['Flat', '平铺'],
  idle: ['Idle', '闲置'],
  anyTime: ['Any time', '不限时间'],
  idleFor: [(n: number) => `Idle ${n}+ days`, (n: number) => `闲置 ${n} 天以上`],
  idleUnder: [(n: number) => `Idle under ${n} days`, (n: number) => `闲置不足 ${n} 天`],
  archivedFor: [(n: number) => `Archived ${n}+ days`, (n: number) => `归档 ${n} 天以上`],
  size: ['Size', '大小'],
  anySize: ['Any size', '不限大小'],
  atLeast: [(size: string) => `${size} or more`, (size: string) => `${size} 以上`],
  problems: ['Problems', '有问题'],
  clearFilters: ['Clear filters', '清除筛选'],
  selectAll: ['Select all that match', '选择所有匹配项'],
  select: [(name: string) => `Select ${name}`, (name: string) => `选择 ${name}`],
  selection: ['Selection', '所选会话'],
  selected: [(n: number) => `${n.toLocaleString('en')} selected`, (n: number) => `已选 ${n} 个`],
  hidden: [(n: number) => `${n.toLocaleString('en')} hidden by filters`, (n: number) => `${n} 个被筛选隐藏`],
  deselectHidden: ['Deselect the hidden ones', '取消选择被隐藏的会话'],
  clearSelection: ['Clear the selection', '清除选择'],
  openDirectory: ['Open the folder', '打开文件夹'],
  directoryMissing: ['Folder no longer exists', '文件夹已不存在'],
  noMessages: ['No messages', '没有消息'],
  lastActive: ['Last active', '最近活动'],
  created: ['Created', '创建'],
  archivedAgo: [(age: string) => `archived ${age}`, (age: string) => `${age}归档`],
  archivedUnknown: ['archived: time unknown', '归档时间未知'],
  trashedAgo: [(age: string) => `trashed ${age}`, (age: string) => `${age}移入`],
  otherMatches: [
    (n: number) => `${pluralize(n, 'more match', 'more matches')} in All`,
    (n: number) => `“全部”中还有 ${n} 个匹配`,
  ],
  noMatch: ['No sessions match', '没有匹配的会话'],
  noMatchHint: ['Try other words, or fewer filters.', '试试其他关键词，或减少筛选条件。'],
  noneInProject: [
    (view: string) => `This project has nothing in ${view}`,
    (view: string) => `此项目在“${view}”中没有会话`,
  ],
  allProjects: ['Show all projects', '显示所有项目'],
  indexingHint: ['Logs are still being read, so more may show up.', '日志仍在读取中，稍后可能会有更多结果。'],
  trashHint: [
    'Sessions stay here until you delete them. Space is freed only when the trash is emptied.',
    '会话会一直留在这里，直到你删除。清空回收站后才会释放空间。',
  ],
  trashSpaceHint: ['Space is freed only when the trash is emptied.', '清空回收站后才会释放空间。'],
  trashPolicyHint: [
    (days: number) =>
      `A policy deletes sessions for good after ${pluralize(days, 'day')} here. Space is freed only then, or when the trash is emptied.`,
    (days: number) => `自动整理会永久删除在这里超过 ${days} 天的会话。删除或清空回收站后才会释放空间。`,
  ],
  deleteDueHint: [
    (time: string) =>
      `The delete policy deletes it for good at its first automatic run from ${time}, or at “Run now”. Put it back to keep it.`,
    (time: string) =>
      `自动整理会在 ${time} 之后的首次自动运行时（或点击“立即运行”时）永久删除它。如需保留，请将它放回。`,
  ],
  setAsideHint: [
    'A Health fix put it in the trash, so no policy deletes it. It stays until you put it back or delete it.',
    '它是由健康检查的修复操作移入回收站的，自动整理不会删除它。在你放回或删除之前，它会一直保留。',
  ],
  emptyTrash: ['Empty the trash…', '清空回收站…'],
  noPreview: ['Pick a session', '选择一个会话'],
  noPreviewHint: ['Its first messages and details show here.', '这里会显示它的详情和开头几条消息。'],
  preview: ['Preview', '预览'],
})

export const sortLabels = defineTexts({
  relevance: ['Best match', '最佳匹配'],
  activity: ['Last active', '最近活动'],
  archived: ['Archive time', '归档时间'],
  trashed: ['Time trashed', '移入时间'],
  created: ['Created', '创建时间'],
  title: ['Title', '标题'],
  size: ['Size', '大小'],
  problems: ['Problems', '问题'],
})

export const kindLabels = defineTexts({
  label: ['Kind', '类型'],
  any: ['Any kind', '不限类型'],
  session: ['Conversations', '主会话'],
  fork: ['Forks', '分支'],
  subagent: ['Subagents', '子代理'],
  orphan: ['Orphaned subagents', '孤立的子代理'],
  blank: ['Blank', '空白'],
})

export const badgeLabels = defineTexts({
  archived: ['Archived', '已归档'],
  pinned: ['Pinned', '已置顶'],
  scheduled: ['Scheduled', '有定时任务'],
  running: ['Running', '运行中'],
  open: ['Open in DSH', '在 DSH 中打开'],
  fork: ['Fork', '分支'],
  side: ['Side chat', '侧边对话'],
  subagent: ['Subagent', '子代理'],
  orphan: ['Orphaned subagent', '孤立的子代理'],
  blank: ['Blank', '空白'],
  deleteDue: ['Due for deletion', '即将删除'],
  setAside: ['Set aside by Health', '由健康检查移入'],
})

export const emptyStateTexts = defineTexts({
  active: [
    ['No active sessions', 'Conversations that you have in DSH show up here.'],
    ['没有活跃的会话', '你在 DSH 中的对话会显示在这里。'],
  ],
  archived: [
    ['Nothing is archived', 'Archiving hides a session in DSH and keeps all of it.'],
    ['没有已归档的会话', '归档会在 DSH 中隐藏会话，但完整保留其内容。'],
  ],
  all: [
    ['No sessions yet', 'Conversations that you have in DSH show up here.'],
    ['还没有会话', '你在 DSH 中的对话会显示在这里。'],
  ],
  trash: [
    ['The trash is empty', 'What you move here can be put back until it is deleted.'],
    ['回收站是空的', '移到这里的会话在删除前都可以放回。'],
  ],
} as const)
