/** Why a session cannot move, or a relink or an undo cannot be planned. */
import { defineMessages } from '../template.ts'

export const MOVE_MESSAGES = defineMessages({
  'in-database': {
    en: 'it is in a SQLite store, and only log files are moved',
    zh: '它位于 SQLite 存储中，只有日志文件可以移动',
  },
  'store-unavailable': {
    en: 'Some of the stored sessions cannot be listed, so they could not follow their project. Health names the cause.',
    zh: '部分已存储的会话无法列出，因此不能随项目一起移动。原因见“健康检查”。',
    publicCode: 'store-unreadable',
  },
  'store-unmounted': {
    en: 'The sessions folder is empty, so its disk may not be mounted. Mount it, or see Health.',
    zh: '会话文件夹是空的，所在磁盘可能未挂载。请先挂载，或查看“健康检查”。',
    publicCode: 'store-unreadable',
  },
  'nothing-to-undo': {
    en: 'That move changed nothing, or its record is gone.',
    zh: '那次移动没有做任何改动，或其记录已不存在。',
    publicCode: 'not-found',
  },
})
