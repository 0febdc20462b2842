/** What a repair changes, and why a log cannot be repaired. */
import { defineMessages } from '../template.ts'

export const REPAIR_MESSAGES = defineMessages({
  'crowded-header': { en: 'Compress the header separately from the events', zh: '将文件头与事件分开压缩' },
  'corrupt-frame': {
    en: 'Leave out the damaged data at byte {offset}, and keep all that is whole',
    zh: '略去第 {offset} 字节处损坏的数据，保留所有完整内容',
  },
  'torn-tail': {
    en: 'Leave out the unfinished write at the end, and keep all that is whole',
    zh: '略去末尾未写完的部分，保留所有完整内容',
  },
  'invalid-line': { en: 'Leave out the unreadable part of line {line}', zh: '略去第 {line} 行中无法读取的部分' },
  'lost-header': {
    en: 'Write a new header, with the id and project that the log’s folder gives',
    zh: '根据日志所在的文件夹确定 ID 和项目，重新写入文件头',
  },
  'header-field': { en: 'Correct or remove the header’s “{field}”', zh: '更正或移除文件头的“{field}”' },
  seed: { en: 'Correct the header’s record of the inherited events', zh: '更正文件头中的继承事件信息' },
  sequence: { en: 'Renumber the events in order', zh: '按顺序重新为事件编号' },
  'repeated-event': { en: 'Keep one copy of an event that was written twice', zh: '重复写入的事件只保留一份' },
  reference: { en: 'Correct a message’s references to other events', zh: '更正消息对其他事件的引用' },
  'stale-reference': {
    en: 'Remove “{eventType}” events that may refer to renumbered events',
    zh: '移除可能引用了旧编号的“{eventType}”事件',
  },
  replacement: { en: 'Correct which messages a summary or an edit replaces', zh: '更正摘要或编辑所替换的消息范围' },
  'unknown-event': {
    en: 'Mark “{eventType}” events so that DSH skips them',
    zh: '标记“{eventType}”事件，让 DSH 跳过它们',
  },
  'unsupported-event': { en: 'Remove “{eventType}” events', zh: '移除“{eventType}”事件' },
  'unknown-key': {
    en: 'Remove the field “{field}” from “{eventType}” events',
    zh: '从“{eventType}”事件中移除字段“{field}”',
  },
  'invalid-value': { en: 'Give “{eventType}” events a valid “{field}”', zh: '为“{eventType}”事件补上有效的“{field}”' },
  'invalid-event': { en: 'Remove malformed “{eventType}” events', zh: '移除格式有误的“{eventType}”事件' },
  descriptor: {
    en: 'Rewrite the subagent’s descriptor as version {expectedVersion}',
    zh: '将子代理的描述信息改写为第 {expectedVersion} 版',
  },
  'message-field': { en: 'Give a message a valid “{field}”', zh: '为消息补上有效的“{field}”' },
  'message-source': {
    en: 'Record messages from “{name}” in a form that DSH accepts',
    zh: '以 DSH 接受的形式记录来自“{name}”的消息',
  },
  'content-block': { en: 'Turn content of type “{name}” into text', zh: '将类型为“{name}”的内容转为文本' },
  stream: {
    en: 'Keep an answer as it is, without the streamed pieces that contradict it',
    zh: '保留回答本身，不再关联与它不一致的流式片段',
  },
  'call-id': { en: 'Give a tool call and its result an id of their own', zh: '为工具调用及其结果分配专属 ID' },
  'call-record': { en: 'Make the records of a tool call agree', zh: '使工具调用的各项记录一致' },
  'unanswered-call': {
    en: 'Add a result for the call to “{name}”, saying that its outcome is unknown',
    zh: '为对“{name}”的调用补上一条“结果未知”的记录',
  },
  'unrequested-call': { en: 'Add the missing request of a tool call', zh: '补上工具调用缺失的请求' },
  'late-result': { en: 'Put a tool’s result directly after its call', zh: '将工具结果移到对应的调用之后' },
  'split-call': {
    en: 'Show the model, as text, what a summary or an edit left of a tool call',
    zh: '将摘要或编辑后残留的工具调用以文本形式提供给模型',
  },
  'turn-structure': {
    en: 'Correct where turns and steps start and end, and their numbers',
    zh: '更正各轮次与步骤的起止和编号',
  },
  'unpaired-event': {
    en: 'Remove “{eventType}” events that have no counterpart',
    zh: '移除无法配对的“{eventType}”事件',
  },
  compaction: { en: 'Complete the record of a compaction', zh: '补全上下文压缩的记录' },
  title: { en: 'Keep the title, and correct which prompts it cites', zh: '保留标题，并更正它引用的提问' },
  inbox: { en: 'Correct the queue of waiting prompts', zh: '更正待处理提问的队列' },
  preset: { en: 'Use the default agent preset in place of “{name}”', zh: '改用默认代理预设，不再使用“{name}”' },
  image: { en: 'Put a line of text in place of the image “{name}”', zh: '用一行文字代替图片“{name}”' },
  'image-properties': {
    en: 'Correct the recorded type and size of the image “{name}”',
    zh: '更正图片“{name}”记录的类型和尺寸',
  },
  surrogate: { en: 'Replace an incomplete character with “�”', zh: '将残缺的字符替换为“�”' },
  'lost-messages': {
    en: 'Recover the lost messages from the older log ({count} in all)',
    zh: '从旧日志中找回丢失的消息（{count} 条）',
  },
  other: {
    en: 'Leave summaries, context edits and session settings out of the rebuilt log',
    zh: '重建日志时略去摘要、对上下文的编辑和会话设置',
  },
  'too-large': { en: 'the log is larger than {limit} MiB once decompressed', zh: '日志解压后超过 {limit} MiB' },
  'no-header': {
    en: 'the log has no header, and either it has no readable event or its project is unknown',
    zh: '日志没有文件头，而且没有可读取的事件，或无法确定所属项目',
  },
  'newer-format': { en: 'DSH {release} cannot read this log’s format', zh: 'DSH {release} 无法读取这份日志的格式' },
  'foreign-directory': {
    en: 'its project’s folder is not an absolute path on this system',
    zh: '它的项目文件夹在本系统上不是绝对路径',
  },
  failed: { en: 'no repair satisfies DSH: {cause}', zh: '没有能让 DSH 接受的修复方式：{cause}' },
  cancelled: { en: 'The client cancelled the planning.', zh: '客户端已取消制定计划。', publicCode: 'bad-request' },
  'loses-text': { en: 'the result would lack part of the conversation', zh: '修复结果会缺少部分对话' },
})
