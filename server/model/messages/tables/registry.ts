/** Why DSH would not start from its `workspace.json`. */
import { defineMessages } from '../template.ts'

export const REGISTRY_MESSAGES = defineMessages({
  'duplicate-order': { en: 'Workspace {id} is in the order twice', zh: '工作区 {id} 在排序中出现了两次' },
  'pending-in-order': {
    en: 'Workspace {id} is both in the order and half created or deleted',
    zh: '工作区 {id} 已在排序中，但其创建或删除尚未完成',
  },
  'missing-record': { en: 'Workspace {id} is in the order but has no record', zh: '工作区 {id} 在排序中，但没有记录' },
  'missing-order': {
    en: 'Workspace "{title}" has a record but is not in the order',
    zh: '工作区“{title}”有记录，但不在排序中',
  },
  'duplicate-path': {
    en: 'Workspaces "{otherTitle}" and "{title}" both claim {path}',
    zh: '工作区“{otherTitle}”和“{title}”都指向 {path}',
  },
  'duplicate-session': {
    en: 'Session {id} is listed under both "{otherTitle}" and "{title}"',
    zh: '会话 {id} 同时列在“{otherTitle}”和“{title}”之下',
  },
  unreadable: {
    en: 'The registry must be readable to be repaired: {cause}',
    zh: '登记表必须可读才能修复：{cause}',
    publicCode: 'cannot-read',
  },
})
