/** A value that does not match its zod schema. `text` is the English message of the zod issue. */
import { defineMessages } from '../template.ts'

export const SCHEMA_MESSAGES = defineMessages({
  missing: { en: '{field}: {text}', zh: '缺少 {field}' },
  'wrong-type': { en: '{field}: {text}', zh: '{field} 应为 {expected}，实际是 {received}' },
  'wrong-value': { en: '{field}: {text}', zh: '{field} 应为 {expected}' },
  invalid: { en: '{field}: {text}', zh: '{field} 无效（{text}）' },
  'file-root': { en: 'The file', zh: '文件' },
  'request-root': { en: 'The request', zh: '请求' },
})
