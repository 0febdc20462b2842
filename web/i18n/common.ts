/** Text and labels shared by all screens. */
import type { IssueCode } from '../../server/model/issue.ts'
import { type Project, type Session, UNREGISTERED_PROJECT_ID, UNTITLED_TITLE } from '../../server/model/session.ts'
import { defineTexts, pluralize, type TranslationPair } from './language.ts'

export const common = defineTexts({
  active: ['Active', '活跃'],
  archived: ['Archived', '已归档'],
  all: ['All', '全部'],
  trash: ['Trash', '回收站'],
  storage: ['Storage', '存储空间'],
  health: ['Health', '健康检查'],
  history: ['History', '操作记录'],
  settings: ['Settings', '设置'],
  untitled: [UNTITLED_TITLE, '未命名会话'],
  unregistered: ['Unregistered', '未登记'],
  unknown: ['unknown', '未知'],
  cancel: ['Cancel', '取消'],
  close: ['Close', '关闭'],
  undo: ['Undo', '撤销'],
  copy: ['Copy', '复制'],
  copied: ['Copied', '已复制'],
  export: ['Export', '导出'],
  loading: ['Loading…', '加载中…'],
  retry: ['Try again', '重试'],
  failed: ['Something went wrong', '出错了'],
  unreachable: [
    'dsh-attic is not answering. Start it again, and this page will carry on.',
    'dsh-attic 没有响应。重新启动后，本页会自动恢复。',
  ],
  sessionCount: [(n: number) => pluralize(n, 'session'), (n: number) => `${n} 个会话`],
  subagentCount: [(n: number) => pluralize(n, 'subagent'), (n: number) => `${n} 个子代理`],
  and: [
    (first: string, second: string) => `${first} and ${second}`,
    (first: string, second: string) => `${first}和 ${second}`,
  ],
  andMore: [(n: number) => `and ${n.toLocaleString('en')} more`, (n: number) => `还有 ${n} 个`],
})

export const issueNames = defineTexts({
  unreadable: ['Unreadable', '无法读取'],
  'crowded-header': ['Bad first frame', '首帧异常'],
  'invalid-header': ['Bad header', '文件头无效'],
  torn: ['Log cut short', '日志不完整'],
  corrupt: ['Damaged', '日志损坏'],
  sequence: ['Events missing', '事件缺失'],
  'newer-format': ['Newer format', '较新的格式'],
  'version-mismatch': ['Format mismatch', '格式不符'],
  'wrong-encoding': ['Wrong encoding', '压缩方式不符'],
  misplaced: ['Misplaced', '位置不对'],
  duplicate: ['Duplicate id', 'ID 重复'],
  'data-missing': ['Data missing', '数据缺失'],
  'unsupported-store': ['Unsupported store', '不支持的存储'],
  reappeared: ['Came back', '重新出现'],
  refused: ['DSH refuses it', '被 DSH 拒绝'],
  'loses-messages': ['Loses messages', '消息丢失'],
} satisfies Record<IssueCode, TranslationPair>)

export const formatTitle = ({ title, untitled }: { title: string; untitled: boolean }) =>
  untitled ? common.untitled : title

/** Counts subagents separately, so that the first number matches the list. `parentName` replaces that number. */
export function formatSessionCount(sessions: Pick<Session, 'kind'>[], parentName?: string): string {
  const subagentCount = sessions.filter(({ kind }) => kind === 'subagent').length
  if (subagentCount && subagentCount === sessions.length) return common.subagentCount(subagentCount)
  const parentText = parentName ?? common.sessionCount(sessions.length - subagentCount)
  return subagentCount ? common.and(parentText, common.subagentCount(subagentCount)) : parentText
}

const MAX_TITLE_LENGTH = 40

/** Returns the quoted title of a single session, or else a count. */
export function formatSubject(sessions: Pick<Session, 'title' | 'untitled' | 'kind'>[]): string {
  const [only, second] = sessions.length === 1 ? sessions : sessions.filter(({ kind }) => kind !== 'subagent')
  if (!only || second) return formatSessionCount(sessions)
  const codePoints = [...formatTitle(only)]
  const title = `“${codePoints.slice(0, MAX_TITLE_LENGTH).join('')}${codePoints.length > MAX_TITLE_LENGTH ? '…' : ''}”`
  return sessions.length === 1 ? title : formatSessionCount(sessions, title)
}

export const formatProjectName = ({ id, title }: Pick<Project, 'id' | 'title'>) =>
  id === UNREGISTERED_PROJECT_ID ? common.unregistered : title
