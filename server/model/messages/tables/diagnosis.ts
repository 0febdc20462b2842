/** Why a log was not checked, and the failures of the worker that checks and repairs. */
import { defineMessages } from '../template.ts'

export const DIAGNOSIS_MESSAGES = defineMessages({
  database: { en: 'Sessions in a database are not checked', zh: '不检查存放在数据库中的会话' },
  unreadable: { en: 'The log has no readable header', zh: '日志没有可读取的文件头', detail: 'cause' },
  'newer-format': { en: 'The log is in a newer format', zh: '日志使用了较新的格式', detail: 'cause' },
  'out-of-memory': { en: 'The log needs more than {limit} MiB of memory', zh: '处理此日志需要超过 {limit} MiB 的内存' },
  timeout: { en: 'The log takes longer than {limit} seconds to process', zh: '处理此日志的时间超过 {limit} 秒' },
  crashed: { en: 'The worker crashed on this log', zh: '工作线程在处理此日志时崩溃', detail: 'cause' },
  exited: { en: 'exit code {errorCode}', zh: '退出码 {errorCode}' },
  stopped: { en: 'dsh-attic is shutting down', zh: 'dsh-attic 正在退出' },
  'dsh-refusal': { en: 'The running DSH reports: {text}', zh: '正在运行的 DSH 报告：{text}' },
})
