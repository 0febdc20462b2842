import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  notFound: ['This session is no longer here', '这个会话已不存在'],
  copyId: ['Copy the id', '复制 ID'],
  messages: ['messages', '条消息'],
  toolCalls: ['tool calls', '次工具调用'],
  tokens: ['tokens', 'token'],
  onDisk: ['on disk', '占用空间'],
  withSubagents: ['with subagents', '含子代理'],
  tokenBreakdown: [
    (input: string, output: string, cached: string) => `${input} in, ${output} out, ${cached} cached`,
    (input: string, output: string, cached: string) => `输入 ${input}，输出 ${output}，缓存 ${cached}`,
  ],
  readAll: [
    (n: number) => (n > 1 ? `Read all ${pluralize(n, 'message')}` : 'Open in the reader'),
    (n: number) => (n > 1 ? `阅读全部 ${n} 条消息` : '在阅读器中打开'),
  ],
  moreSteps: ['More steps', '更多步骤'],
  openReader: ['Read', '阅读'],
  goToMatch: ['Go to the message that matched', '跳到匹配的消息'],
  noMessages: ['This session has no messages.', '这个会话没有消息。'],
  otherCause: [(cause: string) => `Also: ${cause}`, (cause: string) => `另外：${cause}`],
  moreCauses: [(n: number) => `And ${pluralize(n, 'other cause')}`, (n: number) => `还有 ${n} 个其他原因`],
  unchecked: [
    (cause: string) => `Not checked, so DSH may or may not open it: ${cause}`,
    (cause: string) => `未检查，无法确定 DSH 能否打开：${cause}`,
  ],
  laterFault: [
    (release: string, cause: string) => `DSH ${release} would need it repaired: ${cause}.`,
    (release: string, cause: string) => `在 DSH ${release} 中需要先修复：${cause}。`,
  ],
  beforeUpgrade: ['Before you upgrade', '升级之前'],
  adoptable: [
    (name: string) =>
      `It ran in the folder of “${name}”, but that project does not list it. If you renamed that folder, relink the project instead.`,
    (name: string) => `它运行于“${name}”的文件夹中，但该项目没有列出它。如果你重命名过该文件夹，请改为重新关联项目。`,
  ],
  directoryMissing: [
    'Its folder does not exist on this computer. Move it to a project or a folder that does.',
    '本机上没有它的文件夹。请把它移动到现有的项目或文件夹。',
  ],
  projectMissing: [
    (name: string) => `The folder of “${name}” no longer exists, so DSH does not list this session there.`,
    (name: string) => `“${name}”的文件夹已不存在，因此 DSH 不会在该项目下列出此会话。`,
  ],
  project: ['Project', '项目'],
  model: ['Model', '模型'],
  tools: ['Tools', '工具'],
  data: ['Data', '数据'],
  log: [
    (format: number | null) => (format === null ? 'Log' : `Log, format ${format}`),
    (format: number | null) => (format === null ? '日志' : `日志（格式 ${format}）`),
  ],
  noLog: ['No log', '没有日志'],
  cache: ['cache record', '有缓存记录'],
  noCache: ['no cache record', '没有缓存记录'],
  parent: ['Started by', '发起自'],
  forkSource: ['Forked from', '分支自'],
  subagents: ['Subagents', '子代理'],
  forks: ['Forks', '分支'],
})
