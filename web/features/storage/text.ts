import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  description: [
    (size: string, n: number) => `${pluralize(n, 'session takes', 'sessions take')} ${size}.`,
    (size: string, n: number) => `${n} 个会话共占用 ${size}。`,
  ],
  inTrash: [(size: string) => ` The trash holds ${size} more.`, (size: string) => `回收站中另有 ${size}。`],
  suggestions: ['Suggested clean-ups', '清理建议'],
  noSuggestions: ['Nothing is blank, orphaned or long archived.', '没有空白、孤立或长期归档的会话。'],
  startWithLargest: ['Start with the largest sessions', '从最大的会话开始清理'],
  review: ['Review…', '查看…'],
  byProject: ['By project', '按项目'],
  byAge: ['By last activity', '按最近活动'],
  largest: ['Largest sessions', '最大的会话'],
  seeAll: ['See all', '查看全部'],
  other: ['Also on disk', '其他占用'],
  otherHint: ['Shown only. Nothing here removes them.', '仅供查看，不会被移除。'],
  ageRange: [
    (minimumDays: number, maximumDays?: number) =>
      !maximumDays
        ? `Over ${minimumDays} days ago`
        : minimumDays
          ? `${minimumDays} to ${maximumDays} days ago`
          : `In the last ${maximumDays} days`,
    (minimumDays: number, maximumDays?: number) =>
      !maximumDays
        ? `${minimumDays} 天以前`
        : minimumDays
          ? `${minimumDays} 至 ${maximumDays} 天前`
          : `最近 ${maximumDays} 天`,
  ],
})

export const suggestionTexts = defineTexts({
  blank: [
    ['Blank sessions', 'Opened, and never used'],
    ['空白会话', '创建后从未使用'],
  ],
  orphans: [
    ['Orphaned subagents', 'The session that started them is gone'],
    ['孤立的子代理', '发起它们的会话已不存在'],
  ],
  'long-archived': [
    ['Long archived', 'Archived more than 90 days ago'],
    ['长期归档', '归档已超过 90 天'],
  ],
  'archived-idle': [
    ['Archived and idle', 'Archived at an unknown time, with no prompt for 90 days'],
    ['已归档且闲置', '归档时间未知，且 90 天内没有新的提问'],
  ],
  trash: [
    ['The trash', 'Its space is freed only when it is emptied'],
    ['回收站', '清空后才会释放空间'],
  ],
} as const)

export const otherUsageTexts = defineTexts({
  superseded: [
    ['Superseded logs', 'Older formats that DSH kept beside the current log. They go with their session.'],
    ['被取代的日志', 'DSH 在当前日志旁保留的旧格式，会随会话一起移除。'],
  ],
  caches: [
    ['DSH’s caches', 'Titles, statistics and resized images'],
    ['DSH 的缓存', '标题、统计数据和缩放后的图片'],
  ],
  attachments: [
    ['Attachments', 'Images and files, shared between sessions'],
    ['附件', '图片和文件，由多个会话共用'],
  ],
  catalog: [
    ['Search index', 'dsh-attic’s own, rebuilt if you remove it'],
    ['搜索索引', 'dsh-attic 自己的文件，移除后会自动重建'],
  ],
} as const)
