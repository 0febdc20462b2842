/** Conditions of the whole home that the user should know of. The keys are public codes. */
import { defineMessages } from '../template.ts'

export const NOTICES = defineMessages({
  'registry-unreadable': {
    en: 'DSH’s workspace registry is damaged, so DSH cannot start and nothing can be changed.',
    zh: 'DSH 的工作区登记表已损坏：DSH 无法启动，也无法进行修改。',
    detail: 'cause',
  },
  'store-unreadable': { en: 'Some sessions cannot be listed.', zh: '有些会话无法列出。', detail: 'cause' },
  'store-unsupported': {
    en: 'A session database of an unknown kind is left alone.',
    zh: '有一个不受支持的会话数据库，不会被改动。',
    detail: 'cause',
  },
  'registry-elsewhere': {
    en: 'Sessions can be read but not changed, because DSH would not see the change.',
    zh: '会话只能阅读，不能修改，因为 DSH 看不到这些修改。',
    detail: 'cause',
  },
  overwritten: {
    en: 'A DSH that cannot be seen from here undid a change. Quit it, and make the change again.',
    zh: '一个无法检测到的 DSH 撤销了刚才的修改。请退出它，然后重新操作。',
    detail: 'ids',
  },
  'file-set-aside': {
    en: 'A damaged file of dsh-attic’s was set aside.',
    zh: 'dsh-attic 的一个损坏文件已被移到一旁。',
    detail: 'path',
  },
  'config-unreadable': {
    en: 'A cordis.patch.yml cannot be parsed, so DSH may keep its sessions elsewhere. Nothing is changed until the file is fixed.',
    zh: '无法解析 cordis.patch.yml，DSH 的会话可能存放在别处。修复该文件之前不会进行任何修改。',
    detail: 'cause',
  },
  'schedules-unreadable': {
    en: 'DSH’s schedules cannot be read. No session is changed until they can be.',
    zh: '无法读取 DSH 的定时任务。恢复读取之前不会修改任何会话。',
    detail: 'path',
  },
  'store-unmounted': {
    en: 'The sessions folder is empty although DSH has records of sessions. Its disk may not be mounted.',
    zh: '会话文件夹是空的，但 DSH 中仍有会话记录。它所在的磁盘可能没有挂载。',
    detail: 'path',
  },
  'cleanup-failed': {
    en: 'DSH’s records of sessions that were put back or removed could not be updated. This will be retried.',
    zh: '未能更新 DSH 中已放回或已移除会话的记录，稍后会自动重试。',
    detail: 'cause',
  },
  'indexer-failed': {
    en: 'Reading the logs keeps failing, so lists and search may be out of date. Restart dsh-attic to try again.',
    zh: '读取日志持续失败，列表和搜索结果可能不是最新的。请重启 dsh-attic 后重试。',
    detail: 'cause',
  },
})
