/** Why an export cannot start or finish, or its manifest cannot be read. */
import { defineMessages } from '../template.ts'

export const EXPORT_MESSAGES = defineMessages({
  'no-logs': {
    en: 'These sessions have no log to export.',
    zh: '这些会话没有可导出的日志。',
    publicCode: 'data-missing',
  },
  'nothing-to-back-up': {
    en: 'There are no sessions to back up.',
    zh: '没有可备份的会话。',
    publicCode: 'data-missing',
  },
  'ambiguous-scope': {
    en: 'Give exactly one of "ids", "project" and "all".',
    zh: '“ids”、“project”和“all”必须且只能提供一个。',
    publicCode: 'bad-request',
  },
  'download-expired': {
    en: 'This download has been used or has expired. Export again.',
    zh: '此下载已使用或已过期，请重新导出。',
    publicCode: 'not-found',
  },
  'session-removed': {
    en: 'The session {id} was moved or deleted during the export',
    zh: '会话 {id} 在导出期间被移动或删除了',
  },
  'incomplete-copy': { en: '{path} cannot be copied whole: {cause}', zh: '无法完整复制 {path}：{cause}' },
  'newer-manifest': {
    en: 'A newer dsh-attic made this backup: its manifest has version {version}, and this release reads up to version {expectedVersion}. Update dsh-attic to import it.',
    zh: '此备份由更新版本的 dsh-attic 创建：其清单版本为 {version}，而当前版本最高只能读取版本 {expectedVersion}。请先更新 dsh-attic 再导入。',
    publicCode: 'bad-archive',
  },
  'invalid-manifest': {
    en: '"{path}" in the archive is not a valid manifest. Without that file, the sessions import with no projects, archive state or pins.',
    zh: '压缩包中的“{path}”不是有效的清单。删除该文件后仍可导入会话，但不含项目、归档状态和置顶。',
    publicCode: 'bad-archive',
  },
})
