/** Failures of planning and applying a change, and of finding its target. */
import { defineMessages } from '../template.ts'

export const OPERATION_MESSAGES = defineMessages({
  'session-not-found': { en: 'There is no session "{id}".', zh: '没有会话“{id}”。', publicCode: 'not-found' },
  'project-not-found': { en: 'There is no project "{id}".', zh: '没有项目“{id}”。', publicCode: 'not-found' },
  'image-not-found': { en: 'This image is no longer stored.', zh: '这张图片已不存在。', publicCode: 'not-found' },
  'finding-not-found': { en: 'This problem is no longer there.', zh: '这个问题已不存在。', publicCode: 'not-found' },
  'repair-not-found': { en: 'This fix can no longer be undone.', zh: '这项修复已无法撤销。', publicCode: 'not-found' },
  'directory-not-found': {
    en: 'The folder {path} no longer exists.',
    zh: '文件夹 {path} 已不存在。',
    publicCode: 'no-folder',
  },
  'plan-not-found': {
    en: 'There is no such plan, or it has expired. Make a new one.',
    zh: '本次确认已过期，请关闭后重新操作。',
    publicCode: 'no-plan',
  },
  'plan-not-confirmed': {
    en: 'This cannot be undone. Send the plan’s phrase as "confirm".',
    zh: '此操作无法撤销，请通过“confirm”发送计划的确认短语。',
    publicCode: 'not-confirmed',
  },
  'policy-not-confirmed': {
    en: 'This deletes sessions for good. Send "{phrase}" as "confirm".',
    zh: '这会永久删除会话，请通过“confirm”发送“{phrase}”。',
    publicCode: 'not-confirmed',
  },
  'agent-delete': {
    en: 'An agent cannot delete permanently. It can move sessions to the trash.',
    zh: '代理不能永久删除会话，只能把它们移到回收站。',
    publicCode: 'agent-delete',
  },
  stopping: {
    en: 'dsh-attic is stopping. Start it again.',
    zh: 'dsh-attic 正在退出，请重新启动。',
    publicCode: 'stopping',
  },
  'session-recreated': { en: 'it came back', zh: '它又出现了' },
})
