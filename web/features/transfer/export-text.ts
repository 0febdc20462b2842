import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  exportTitle: [(n: number) => `Export ${pluralize(n, 'session')}`, (n: number) => `导出 ${n} 个会话`],
  zip: ['ZIP, to keep', 'ZIP：用于备份'],
  zipHint: [
    'The complete logs, with subagents and attachments, in DSH’s own layout. It can be imported again.',
    '完整的日志，含子代理和附件。与 DSH 的导出格式相同，可再导入。',
  ],
  markdown: ['Markdown, to read', 'Markdown：用于阅读'],
  markdownHint: [
    'One document with every message and tool call. It cannot be imported.',
    '一份包含全部消息和工具调用的文档，不能导入。',
  ],
  exported: [(name: string) => `Exported ${name}`, (name: string) => `已导出 ${name}`],
  missingLogsSuffix: [
    (n: number) => `, without ${pluralize(n, 'session')} that had no log`,
    (n: number) => `，其中不含 ${n} 个没有日志的会话`,
  ],
  incompleteSuffix: ['. Some parts were damaged or missing, so it lacks them', '。部分内容已损坏或缺失，未能包含在内'],
  cancelled: ['The download was cancelled, so nothing was exported.', '下载已取消，没有导出任何内容。'],
})
