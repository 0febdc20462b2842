import type { OmissionKind } from '../../../server/model/export.ts'
import { defineTexts, pluralize, type TranslationPair } from '../../i18n/language.ts'

export const t = defineTexts({
  homeTitle: ['Back up everything', '全部备份'],
  projectTitle: [(title: string) => `Back up “${title}”`, (title: string) => `备份“${title}”`],
  contents: [
    (sessions: number, projects: number) =>
      `${pluralize(sessions, 'session')}${projects ? ` and ${pluralize(projects, 'project')}` : ''}, counting archived sessions and subagents, with their attachments, titles, order and pins.`,
    (sessions: number, projects: number) =>
      `共 ${sessions} 个会话（含已归档的会话和子代理）${projects ? `、${projects} 个项目` : ''}，连同附件、标题、顺序和置顶。`,
  ],
  excluded: [
    (n: number) =>
      `Not included: the trash${n ? ` (${pluralize(n, 'session')})` : ''}, the files in your project folders, DSH’s settings, keys and schedules, and earlier versions of logs.`,
    (n: number) =>
      `不包含：回收站${n ? `（${n} 个会话）` : ''}、项目文件夹中的文件、DSH 的设置、密钥和定时任务，以及日志的早期版本。`,
  ],
  preparing: ['Collecting the sessions…', '正在收集会话…'],
  downloading: ['Downloading…', '正在下载…'],
  hide: ['Continue in the background', '在后台继续'],
  saved: [
    (size: string) => `${size}, in your browser’s downloads. Import restores it.`,
    (size: string) => `${size}，已保存到浏览器的下载中，可通过“导入”恢复。`,
  ],
  savedToast: [
    (name: string, problems: string[]) => [`Backed up to ${name}.`, ...problems].join(' '),
    (name: string, problems: string[]) => `已备份到 ${name}。${problems.join('')}`,
  ],
  cancelled: ['The backup was cancelled, so nothing was saved.', '备份已取消，没有保存任何内容。'],
  problems: ['What the backup lacks', '备份中缺少的内容'],
})

const formatSessions = (n: number, singular: string, plural: string) =>
  pluralize(n, `session ${singular}`, `sessions ${plural}`)

export const omissionTexts = defineTexts({
  'data-missing': [
    (n: number) => `${formatSessions(n, 'has', 'have')} no log left to back up.`,
    (n: number) => `${n} 个会话已没有可备份的日志。`,
  ],
  'unsupported-store': [
    (n: number) => `${formatSessions(n, 'is', 'are')} left out, in a database that cannot be read.`,
    (n: number) => `${n} 个会话位于无法读取的数据库中，未能备份。`,
  ],
  'unlisted-store': [
    (_: number) => 'Some sessions cannot be listed, and are left out. Health shows why, in the home that has them.',
    () => '有些会话无法列出，未能备份。原因见其所在主目录的健康检查。',
  ],
  'registry-unreadable': [
    (_: number) => 'DSH’s registry is damaged, so projects, archive state and pins may be missing.',
    () => 'DSH 的登记表已损坏，项目、归档状态和置顶可能缺失。',
  ],
  removed: [
    (n: number) => `${formatSessions(n, 'was', 'were')} deleted during the backup, and left out.`,
    (n: number) => `${n} 个会话在备份期间被删除，未能备份。`,
  ],
  damaged: [
    (n: number) => `${formatSessions(n, 'has', 'have')} a damaged log. The backup has all that is left of it.`,
    (n: number) => `${n} 个会话的日志已损坏，尚存的内容均已备份。`,
  ],
  unreadable: [
    (n: number) => `${formatSessions(n, 'has', 'have')} a file that cannot be read, and is left out.`,
    (n: number) => `${n} 个会话有无法读取的文件，未能备份。`,
  ],
  attachment: [
    (n: number) => `${formatSessions(n, 'has', 'have')} an attachment that is missing or damaged.`,
    (n: number) => `${n} 个会话的附件缺失或已损坏。`,
  ],
} satisfies Record<Exclude<OmissionKind, 'trash'>, TranslationPair<(n: number) => string>>)
