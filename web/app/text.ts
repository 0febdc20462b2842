import { defineTexts } from '../i18n/language.ts'

export const t = defineTexts({
  views: ['Views', '视图'],
  projects: ['Projects', '项目'],
  directoryMissing: ['Folder missing', '文件夹已不存在'],
  tools: ['Tools', '工具'],
  menu: ['Menu', '菜单'],
  skipToContent: ['Skip to the content', '跳到主要内容'],
  import: ['Import…', '导入…'],
  details: ['Details', '详情'],
  redo: ['Redo', '重做'],
  shortcuts: ['Shortcuts', '快捷键'],
  stopped: ['DSH is not running', 'DSH 未运行'],
  running: ['DSH is running, not connected', 'DSH 运行中，未连接'],
  connected: ['Connected to DSH', '已连接 DSH'],
  offline: ['dsh-attic is not answering', 'dsh-attic 没有响应'],
  demoHome: ['Sample home', '示例主目录'],
  demoBanner: [
    'This is a sample home with made-up sessions. Try anything: none of it is yours.',
    '这是示例主目录，其中的会话都是虚构的，可以放心尝试。',
  ],
  indexing: [
    (done: number, total: number) => `Reading logs ${done} of ${total}`,
    (done: number, total: number) => `正在读取日志 ${done} / ${total}`,
  ],
  scanning: ['Looking for sessions', '正在查找会话'],
  pendingCleanup: [(n: number) => `${n} pending cleanup`, (n: number) => `${n} 项待清理`],
  pendingCleanupHint: [
    'DSH still has records of removed sessions. They are cleared once it restarts or stops.',
    'DSH 仍保留着已移除会话的记录，会在它重启或退出后清除。',
  ],
  connect: ['Connect', '连接'],
  updateBridge: ['Update the bridge', '更新桥接插件'],
  bridgeAbsent: [
    'DSH is running. To make changes now, Connect adds one small plugin file to your DSH home and one row to its cordis.patch.yml.',
    'DSH 正在运行。点击“连接”即可立即操作：它会在 DSH 主目录中添加一个小插件文件，并在 cordis.patch.yml 中添加一条配置。',
  ],
  bridgeNotLoaded: [
    'The bridge is installed, but a running DSH has not loaded it yet. If this message stays, restart that DSH.',
    '桥接插件已安装，但正在运行的 DSH 还没有加载它。如果此提示一直存在，请重启 DSH。',
  ],
  bridgeOutdated: [
    'The bridge in DSH is from another version of dsh-attic.',
    'DSH 中的桥接插件来自另一个版本的 dsh-attic。',
  ],
  twoRegistries: [
    'Two DSH processes are open on this home and would overwrite each other. Quit one to make changes.',
    '有两个 DSH 进程在使用此主目录，会互相覆盖。退出其中一个后才能修改。',
  ],
  signInTitle: ['This page needs its link', '需要通过链接打开此页面'],
  signInHint: [
    'Your sessions can hold secrets, so only the link that dsh-attic prints lets you in. Open that link from the terminal, or paste it here. To print it again, repeat the command that you started it with, such as npm start.',
    '会话中可能含有机密，因此只能通过 dsh-attic 输出的链接进入。请打开终端中的链接，或把它粘贴到这里。如需再次输出链接，请重新运行启动时所用的命令，例如 npm start。',
  ],
  tokenRejected: [
    'That link does not open this dsh-attic. Use the one it printed last.',
    '这个链接无效，请使用 dsh-attic 最近一次输出的链接。',
  ],
  link: ['Link', '链接'],
  open: ['Open', '打开'],
})
