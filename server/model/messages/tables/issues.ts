/** Problems of a single session. The keys are public codes. */
import { defineMessages } from '../template.ts'

export const ISSUES = defineMessages({
  unreadable: { en: 'The log has no readable header', zh: '日志没有可读取的文件头', detail: 'cause' },
  'crowded-header': { en: 'The first frame holds more than the header', zh: '第一帧中除文件头外还有其他内容' },
  'invalid-header': { en: 'The header is not one that DSH accepts', zh: 'DSH 不接受这个文件头', detail: 'cause' },
  torn: { en: 'The log is cut short', zh: '日志末尾不完整', detail: 'cause' },
  corrupt: { en: 'Part of the log is damaged', zh: '日志有一部分已损坏', detail: 'cause' },
  sequence: { en: 'Events are missing or repeated', zh: '有事件缺失或重复', detail: 'cause' },
  'newer-format': { en: 'The log is in a newer format', zh: '日志使用了较新的格式', detail: 'cause' },
  'version-mismatch': {
    en: 'The file name and the header give different formats',
    zh: '文件名与文件头标明的格式不同',
    detail: 'cause',
  },
  'wrong-encoding': { en: 'The log is not compressed the way this home expects', zh: '日志的压缩方式与此主目录不符' },
  misplaced: {
    en: 'The log is not in the folder that its header names',
    zh: '日志不在文件头所指的文件夹中',
    detail: 'path',
  },
  duplicate: { en: 'The same id is stored in two places', zh: '同一个 ID 存在于两处', optionalDetail: 'paths' },
  'data-missing': { en: 'DSH has a record of this session, but no log', zh: 'DSH 有这个会话的记录，但没有日志' },
  'unsupported-store': {
    en: 'It is in a database of a kind that is left alone',
    zh: '它位于不受支持的数据库中，不会被改动',
  },
  refused: { en: 'DSH refuses this session', zh: 'DSH 拒绝打开或继续这个会话', detail: 'cause' },
  'loses-messages': {
    en: 'DSH opens it without some of its messages',
    zh: 'DSH 打开它时会缺少部分消息',
    detail: 'cause',
  },
  reappeared: { en: 'This session came back after it was removed', zh: '这个会话在移除后又出现了' },
})
