/**
 * Operating system errors, by `error.code`. The original `text` is kept, since it names the file and the system call.
 */
import { defineMessages } from '../template.ts'

export const SYSTEM_MESSAGES = defineMessages({
  EACCES: { en: '{text}', zh: '没有权限（{text}）' },
  EPERM: { en: '{text}', zh: '操作不被允许（{text}）' },
  EBUSY: { en: '{text}', zh: '文件正被占用（{text}）' },
  ENOENT: { en: '{text}', zh: '文件或文件夹不存在（{text}）' },
  EROFS: { en: '{text}', zh: '磁盘是只读的（{text}）' },
  EIO: { en: '{text}', zh: '磁盘读写出错（{text}）' },
  ELOOP: { en: '{text}', zh: '符号链接层数过多（{text}）' },
  other: { en: '{text}', zh: '系统错误（{text}）' },
})
