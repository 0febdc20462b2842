/** Why DSH refuses a log, or loses messages of it. */
import { defineMessages } from '../template.ts'

export const FAULT_MESSAGES = defineMessages({
  'crowded-header': {
    en: 'The header is compressed together with events, and DSH needs it alone',
    zh: '文件头与事件压缩在了一起，而 DSH 要求它单独存放',
  },
  'corrupt-frame': { en: 'The data at byte {offset} cannot be decompressed', zh: '第 {offset} 字节处的数据无法解压' },
  'torn-tail': { en: 'The log ends in the middle of an event', zh: '日志在一个事件的中途结束' },
  'invalid-line': { en: 'Line {line} cannot be read as an event', zh: '第 {line} 行无法解析为事件' },
  'lost-header': { en: 'The log’s header is missing or cannot be read', zh: '日志的文件头缺失或无法读取' },
  'header-field': {
    en: 'The header’s “{field}” is missing, invalid or unknown to DSH',
    zh: '文件头的“{field}”缺失、无效或无法被 DSH 识别',
  },
  seed: { en: 'The header miscounts the events that this session inherited', zh: '文件头记录的继承事件数不正确' },
  sequence: {
    en: 'The numbering skips or goes back at event {seq} ({eventType})',
    zh: '编号在事件 {seq}（{eventType}）处跳跃或回退',
  },
  'repeated-event': { en: 'Event {seq} ({eventType}) was written twice', zh: '事件 {seq}（{eventType}）被写入了两次' },
  reference: {
    en: 'Event {seq} ({eventType}) refers to other events in a way that DSH rejects',
    zh: '事件 {seq}（{eventType}）对其他事件的引用不被 DSH 接受',
  },
  'stale-reference': {
    en: 'An event of type “{eventType}” may refer to events that have to be renumbered',
    zh: '“{eventType}”事件可能引用了将要改变的事件编号',
  },
  replacement: {
    en: 'Event {seq} ({eventType}) replaces messages in a way that DSH rejects',
    zh: '事件 {seq}（{eventType}）替换消息的方式不被 DSH 接受',
  },
  'unknown-event': { en: 'DSH does not know the event type “{eventType}”', zh: 'DSH 不认识事件类型“{eventType}”' },
  'unsupported-event': {
    en: 'DSH cannot convert a log that holds “{eventType}” events',
    zh: 'DSH 无法转换含有“{eventType}”事件的日志',
  },
  'unknown-key': {
    en: 'DSH rejects the field “{field}” of event {seq} ({eventType})',
    zh: 'DSH 不接受事件 {seq}（{eventType}）的字段“{field}”',
  },
  'invalid-value': {
    en: 'Event {seq} ({eventType}) has no valid “{field}”',
    zh: '事件 {seq}（{eventType}）没有有效的“{field}”',
  },
  'invalid-event': { en: 'Event {seq} ({eventType}) is malformed', zh: '事件 {seq}（{eventType}）格式有误' },
  descriptor: {
    en: 'The subagent’s descriptor (subagent/descriptor) is not of version {expectedVersion}',
    zh: '子代理的描述信息（subagent/descriptor）不是第 {expectedVersion} 版',
  },
  'message-field': {
    en: 'The message in event {seq} ({eventType}) has no valid “{field}”',
    zh: '事件 {seq}（{eventType}）中的消息没有有效的“{field}”',
  },
  'message-source': {
    en: 'DSH rejects “{name}” as the sender of event {seq} ({eventType})',
    zh: 'DSH 不接受“{name}”作为事件 {seq}（{eventType}）的发送方',
  },
  'content-block': {
    en: 'DSH rejects content of type “{name}” in event {seq} ({eventType})',
    zh: 'DSH 不接受事件 {seq}（{eventType}）中类型为“{name}”的内容',
  },
  stream: {
    en: 'The answer at event {seq} does not match the pieces that were streamed for it',
    zh: '事件 {seq} 处的回答与其流式片段不一致',
  },
  'call-id': {
    en: 'A tool call in event {seq} ({eventType}) has an empty, repeated or inconsistent id',
    zh: '事件 {seq}（{eventType}）中的工具调用 ID 为空、重复或不一致',
  },
  'call-record': {
    en: 'The records of a tool call disagree at event {seq} ({eventType})',
    zh: '一次工具调用的记录在事件 {seq}（{eventType}）处不一致',
  },
  'unanswered-call': {
    en: 'The call to “{name}” in event {seq} has no result',
    zh: '事件 {seq} 中对“{name}”的调用没有结果',
  },
  'unrequested-call': {
    en: 'Event {seq} ({eventType}) belongs to a tool call that no answer requested',
    zh: '事件 {seq}（{eventType}）所属的工具调用没有对应的请求',
  },
  'late-result': {
    en: 'Event {seq} ({eventType}) is separated from its tool call',
    zh: '事件 {seq}（{eventType}）与其工具调用被隔开了',
  },
  'split-call': {
    en: 'A summary or an edit separates a tool call from its result at event {seq}, which providers reject',
    zh: '摘要或编辑在事件 {seq} 处拆散了工具调用与其结果，模型提供方会拒绝',
  },
  'turn-structure': {
    en: 'Turns and steps do not start and end in order at event {seq} ({eventType})',
    zh: '轮次与步骤在事件 {seq}（{eventType}）处没有按顺序开始和结束',
  },
  'unpaired-event': {
    en: 'Event {seq} ({eventType}) does not fit the events around it',
    zh: '事件 {seq}（{eventType}）与前后的事件对不上',
  },
  compaction: {
    en: 'The record of a compaction is incomplete at event {seq} ({eventType})',
    zh: '上下文压缩的记录在事件 {seq}（{eventType}）处不完整',
  },
  title: {
    en: 'The title in event {seq} cites prompts that it cannot have come from',
    zh: '事件 {seq} 中的标题引用了不可能是其来源的提问',
  },
  inbox: {
    en: 'The queue of waiting prompts is inconsistent at event {seq}',
    zh: '待处理提问的队列在事件 {seq} 处对不上',
  },
  preset: { en: 'The agent preset “{name}” is not installed', zh: '未安装代理预设“{name}”' },
  image: {
    en: 'The image “{name}” is missing from DSH’s attachments, or damaged',
    zh: '图片“{name}”在 DSH 的附件中缺失或已损坏',
  },
  'image-properties': {
    en: 'The image “{name}” is not of the type or size that the log states',
    zh: '图片“{name}”的类型或尺寸与日志中的记录不符',
  },
  surrogate: {
    en: 'The text of event {seq} ({eventType}) has an incomplete character, which model providers reject',
    zh: '事件 {seq}（{eventType}）的文本含有残缺的字符，模型服务会拒绝',
  },
  'dropped-tail': {
    en: 'DSH would silently drop everything from line {line} on, including {count} of its messages',
    zh: 'DSH 会在没有提示的情况下丢弃第 {line} 行起的全部内容（{count} 条消息）',
  },
  'lost-messages': {
    en: 'An upgrade dropped {count} of its messages, which the older log still holds',
    zh: '升级时丢失了 {count} 条消息，旧日志中仍有保留',
  },
  other: { en: 'DSH’s check fails with “{text}”', zh: 'DSH 的校验报错“{text}”' },
  'from-plugin': { en: '{cause}. It comes from the plugin “{plugin}”', zh: '{cause}。它来自插件“{plugin}”' },
  'too-many-events': { en: 'the log has more than {limit} events', zh: '日志的事件数超过 {limit}' },
  'newer-format': {
    en: 'format {version} is newer than any known release reads',
    zh: '格式 {version} 比所有已知版本能读取的都新',
  },
})
