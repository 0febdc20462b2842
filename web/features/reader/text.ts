import { defineTexts } from '../../i18n/language.ts'

export const t = defineTexts({
  back: ['Back to the list', '返回列表'],
  transcript: ['Transcript', '对话记录'],
  outline: ['Prompts', '提问'],
  noText: ['(no text)', '（没有文字）'],
  empty: ['Nothing to read', '没有可阅读的内容'],
  inherited: ['Everything above came from the session that this one started from', '以上内容继承自来源会话'],
})
