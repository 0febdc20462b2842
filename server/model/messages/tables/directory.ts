/** The errors for a directory that the user typed or pasted. */
import { defineMessages } from '../template.ts'

export const DIRECTORY_MESSAGES = defineMessages({
  empty: { en: 'Enter the path of a directory.', zh: '请输入目录的路径。', publicCode: 'bad-request' },
  'nul-character': {
    en: 'A path cannot contain a NUL character.',
    zh: '路径不能包含 NUL 字符。',
    publicCode: 'bad-request',
  },
  'too-long': {
    en: 'The path, or a name in it, is too long for this system.',
    zh: '路径或其中的某个名称超出了本系统的长度限制。',
    publicCode: 'bad-request',
  },
  relative: {
    en: '"{path}" is not a full path. Start it at the root of the disk, or with ~ for your home directory.',
    zh: '“{path}”不是完整路径。请从磁盘的根目录写起，或以 ~ 表示你的用户目录。',
    publicCode: 'bad-request',
  },
  'other-platform': {
    en: '"{path}" is a path of another operating system. Enter the path that the directory has on this computer.',
    zh: '“{path}”是另一种操作系统的路径。请输入该目录在本机上的路径。',
    publicCode: 'bad-request',
  },
  missing: { en: 'The directory "{path}" does not exist.', zh: '目录“{path}”不存在。', publicCode: 'bad-request' },
  'not-directory': {
    en: '"{path}" is a file, not a directory.',
    zh: '“{path}”是文件，不是目录。',
    publicCode: 'bad-request',
  },
  'no-permission': {
    en: 'You do not have permission to open "{path}".',
    zh: '你没有权限打开“{path}”。',
    publicCode: 'bad-request',
  },
  unreadable: { en: '"{path}" cannot be opened: {cause}', zh: '无法打开“{path}”：{cause}', publicCode: 'bad-request' },
  reserved: {
    en: '"{path}" is where DSH or dsh-attic stores its data. Choose the directory that holds the project’s files.',
    zh: '“{path}”是 DSH 或 dsh-attic 存放数据的位置。请选择存放项目文件的目录。',
    publicCode: 'bad-request',
  },
})
