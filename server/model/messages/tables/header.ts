/** Why the header of a log cannot be read, or would be rejected by DSH. */
import { defineMessages } from '../template.ts'

export const HEADER_MESSAGES = defineMessages({
  'empty-file': { en: 'the file is empty', zh: '文件是空的' },
  'not-zstd': { en: 'the file is not zstd data', zh: '文件不是 zstd 数据' },
  'truncated-frame': { en: 'the first frame is cut short', zh: '第一帧不完整' },
  'damaged-frame': { en: 'the first frame is damaged', zh: '第一帧已损坏' },
  'incomplete-line': { en: 'the first frame holds no whole line', zh: '第一帧中没有完整的一行' },
  'not-a-header': { en: 'the first line is not a session header', zh: '第一行不是会话的文件头' },
  'empty-id': { en: 'its id is empty', zh: 'ID 为空' },
  'id-too-long': { en: 'its id is too long', zh: 'ID 过长' },
  'invalid-cwd': { en: 'its cwd is not a path', zh: 'cwd 不是路径' },
  'out-of-range': { en: 'its time or format is out of range', zh: '时间或格式超出范围' },
  'missing-field': { en: 'it has no {field}', zh: '缺少 {field}' },
  'field-not-text': { en: 'its {field} is not text', zh: '{field} 不是文本' },
  'retired-field': {
    en: 'it has a retired field, sandboxMode or approvalPolicy',
    zh: '含有已废弃的字段 sandboxMode 或 approvalPolicy',
  },
  'too-long': { en: 'it is longer than {limit} KiB', zh: '长度超过 {limit} KiB' },
  format: { en: 'format {version}', zh: '格式 {version}' },
  'file-format': { en: '{path}, format {version}', zh: '{path}，格式 {version}' },
})
