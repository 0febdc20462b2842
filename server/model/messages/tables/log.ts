/** Where and why the events of a log cannot be read. */
import { defineMessages } from '../template.ts'

export const LOG_MESSAGES = defineMessages({
  'outside-root': { en: 'the log is not a file under the sessions folder', zh: '日志不是会话目录下的文件' },
  'expansion-limit': { en: 'it expands too far', zh: '解压后的体积大得不正常' },
  'line-too-long': { en: 'a line is longer than {limit} MiB', zh: '有一行超过 {limit} MiB' },
  'invalid-line': { en: 'a line is not an event', zh: '有一行不是事件' },
  'too-many-invalid-lines': { en: 'too many lines are not events', zh: '不是事件的行太多' },
  'incomplete-line': { en: 'the last line is unfinished', zh: '最后一行没有写完' },
  'at-byte': { en: 'at byte {offset}', zh: '位于第 {offset} 字节' },
  'at-event': { en: 'event {seq}', zh: '事件 {seq}' },
  'invalid-event': { en: 'event {seq}, {cause}', zh: '事件 {seq}，{cause}' },
})
