/** Why a command cannot open the home or start the server. */
import { defineMessages } from '../template.ts'

export const STARTUP_MESSAGES = defineMessages({
  'no-default-home': {
    en: 'There is no DSH home on this machine. Name one with --home.',
    zh: '本机没有 DSH 主目录，请用 --home 指定。',
    publicCode: 'no-home',
  },
  'home-not-found': {
    en: 'There is no DSH home at "{path}". Check {option}.',
    zh: '“{path}”处没有 DSH 主目录，请检查 {option}。',
    publicCode: 'no-home',
  },
  'sessions-not-found': {
    en: 'There is no folder at "{path}". Check --sessions.',
    zh: '“{path}”处没有文件夹，请检查 --sessions。',
    publicCode: 'no-sessions',
  },
  'store-not-found': {
    en: 'There is no database at "{path}". Check --store.',
    zh: '“{path}”处没有数据库，请检查 --store。',
    publicCode: 'no-store',
  },
  'demo-with-command': {
    en: '--demo only serves. This would act on a real home.',
    zh: '--demo 只用于启动服务，此命令会作用于真实的主目录。',
    publicCode: 'bad-request',
  },
  'home-busy': {
    en: 'Another dsh-attic is busy with {path}. Try again when it has finished.',
    zh: '另一个 dsh-attic 正在处理 {path}，请在它完成后重试。',
    publicCode: 'busy',
  },
  'port-in-use': {
    en: 'Port {port} is in use. Choose another with --port, or --port 0 for any free one.',
    zh: '端口 {port} 已被占用。请用 --port 另选一个，或用 --port 0 选择任意空闲端口。',
    publicCode: 'port',
  },
  'port-unavailable': {
    en: 'Port {port} cannot be opened ({errorCode}). Choose another with --port, or --port 0 for any free one.',
    zh: '无法打开端口 {port}（{errorCode}）。请用 --port 另选一个，或用 --port 0 选择任意空闲端口。',
    publicCode: 'port',
  },
  'home-unwritable': {
    en: 'Cannot write to {path} ({errorCode}). Check its owner and permissions, then try again.',
    zh: '无法写入 {path}（{errorCode}）。请检查它的所有者和权限后重试。',
    publicCode: 'unwritable',
  },
  'disk-full': {
    en: 'Cannot write to {path} ({errorCode}). The disk is full: free about 1 MB, then try again.',
    zh: '无法写入 {path}（{errorCode}）。磁盘已满，请腾出约 1 MB 后重试。',
    publicCode: 'unwritable',
  },
})
