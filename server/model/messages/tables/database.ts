/** Failures of reading a SQLite store of DSH, and of deleting from it. */
import { defineMessages } from '../template.ts'

export const DATABASE_MESSAGES = defineMessages({
  'missing-file': { en: 'The file is missing', zh: '文件不存在' },
  'not-a-file': { en: 'It is not a file', zh: '不是文件' },
  'foreign-application': { en: 'It is not a session database of DSH', zh: '不是 DSH 的会话数据库' },
  schema: { en: 'Schema {version}', zh: '第 {version} 版表结构' },
  'segment-schema': { en: 'Segment schema {version}', zh: '第 {version} 版分段表结构' },
  'unsupported-schema': { en: '{schema} is not supported', zh: '不支持{schema}' },
  'missing-column': { en: '{schema} should have the column {column}', zh: '{schema}缺少列 {column}' },
  'missing-session': { en: 'The session is no longer in its database', zh: '会话已不在数据库中' },
  'missing-header': { en: 'its row does not hold a header for this session', zh: '对应的行中没有这个会话的文件头' },
  'missing-row': { en: 'its row is missing', zh: '缺少对应的行' },
  'invalid-json': { en: 'it is not JSON', zh: '不是 JSON' },
  'invalid-frame': { en: 'it is not one zstd frame', zh: '不是单个 zstd 帧' },
  'payload-too-long': { en: 'it is longer than {limit} MiB', zh: '长度超过 {limit} MiB' },
  'unknown-codec': { en: 'codec {codec} is unknown', zh: '未知的编码 {codec}' },
  'frame-mismatch': { en: 'its frame does not hold the events that it should', zh: '帧中的事件与记录不符' },
  rewound: { en: 'the session was rewound during the read', zh: '读取期间会话被回退了' },
  'shared-history': {
    en: 'Its sessions share history that DSH protects from deletion',
    zh: '其中的会话共用历史记录，DSH 不允许删除',
  },
  'has-triggers': { en: 'It has triggers, which this schema should not', zh: '数据库含有这种表结构不应有的触发器' },
  'schema-changed': { en: 'It was upgraded just now', zh: '数据库刚刚被升级' },
  'checkpoint-blocked': { en: 'another program is reading it', zh: '另一个程序正在读取它' },
  'session-changed': {
    en: 'Session {id} has changed, so nothing was deleted.',
    zh: '会话 {id} 发生了变化，因此没有删除任何内容。',
    publicCode: 'changed',
  },
  locked: {
    en: 'Another program has locked {path}, so nothing was deleted.',
    zh: '另一个程序锁定了 {path}，因此没有删除任何内容。',
    publicCode: 'store-locked',
  },
  'delete-unsupported': {
    en: 'Nothing was deleted from {path}. {cause}.',
    zh: '没有从 {path} 中删除任何内容。{cause}。',
    publicCode: 'store-unsupported',
  },
  'delete-failed': {
    en: 'Nothing was deleted from {path}. {cause}.',
    zh: '没有从 {path} 中删除任何内容。{cause}。',
    publicCode: 'store-unreadable',
  },
  /** Repeating the delete retries the removal of the text. */
  'text-remains': {
    en: 'The sessions are deleted, but {path} may still hold their text: {cause}.',
    zh: '会话已删除，但 {path} 中可能仍留有它们的内容：{cause}。',
  },
  'compaction-deferred': {
    en: '{path} may hold its text until DSH is stopped',
    zh: 'DSH 退出之前，{path} 中可能仍留有它的内容',
  },
})
