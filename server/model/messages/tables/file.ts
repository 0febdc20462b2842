/** File and disk errors that have our own wording, unlike those in `system.ts`. */
import { defineMessages } from '../template.ts'

export const FILE_MESSAGES = defineMessages({
  fault: { en: '{path}: {cause}', zh: '{path}：{cause}' },
  unreadable: { en: 'it cannot be read ({errorCode})', zh: '无法读取（{errorCode}）' },
  'invalid-json': { en: 'It is not valid JSON', zh: '不是有效的 JSON' },
  'json-syntax': { en: 'It is not valid JSON ({text})', zh: '不是有效的 JSON（{text}）' },
  'already-exists': { en: '{path} already exists', zh: '{path} 已存在' },
  'changed-during-copy': {
    en: '{path} was written to while it was being copied',
    zh: '复制期间 {path} 被写入了新内容',
  },
  'newer-version': {
    en: '{path} was written by a newer dsh-attic. Upgrade to open this home.',
    zh: '{path} 由较新的 dsh-attic 写入，请先升级。',
    publicCode: 'newer-data',
  },
  'disk-full': {
    en: 'The disk is full ({errorCode}). Free some space and try again',
    zh: '磁盘已满（{errorCode}），请腾出一些空间后重试',
  },
  'disk-full-response': {
    en: 'The disk is full. Free some space and try again.',
    zh: '磁盘已满，请腾出一些空间后重试。',
    publicCode: 'disk-full',
  },
  'no-journal-space': {
    en: 'The disk is too full to do this safely ({errorCode}). Free about 1 MB and try again',
    zh: '磁盘已满，无法安全地执行（{errorCode}）。请腾出约 1 MB 后重试',
  },
})
