/** Failures of installing the bridge, and of calling it. */
import { defineMessages } from '../template.ts'

export const BRIDGE_MESSAGES = defineMessages({
  'connect-failed': { en: 'Cannot connect: {cause}', zh: '无法连接：{cause}', publicCode: 'cannot-connect' },
  'disconnect-failed': {
    en: 'Cannot disconnect: {cause}',
    zh: '无法断开连接：{cause}',
    publicCode: 'cannot-disconnect',
  },
  /** No bridge responded: DSH has exited, or has unloaded the bridge. */
  'connection-closed': { en: 'DSH ended before it answered', zh: 'DSH 在响应之前退出了' },
  timeout: { en: 'DSH does not answer', zh: 'DSH 没有响应' },
  'registry-closed': { en: 'DSH has closed its workspace registry', zh: 'DSH 已关闭它的工作区登记表' },
})
