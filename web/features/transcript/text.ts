import { defineTexts } from '../../i18n/language.ts'

export const t = defineTexts({
  user: ['You', '你'],
  task: ['Task', '任务'],
  assistant: ['Assistant', '助手'],
  reasoning: ['Reasoning', '思考过程'],
  context: ['Injected context', '注入的上下文'],
  compaction: ['Earlier messages were compacted here', '此前的消息在这里被压缩'],
  result: ['Result', '结果'],
  noResult: ['No result was recorded', '没有记录到结果'],
  failed: ['Failed', '失败'],
  showAll: [(n: string) => `Show all ${n} characters`, (n: string) => `显示全部 ${n} 个字符`],
  image: ['Image', '图片'],
  imageMissing: ['no longer stored', '已不存在'],
  link: ['Link to this message', '此消息的链接'],
})
