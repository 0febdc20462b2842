import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  description: [
    'These belong to this DSH home, except the appearance, which is this browser’s.',
    '除外观只对当前浏览器生效外，这些设置都属于当前 DSH 主目录。',
  ],
  policies: ['Automatic tidying', '自动整理'],
  exclusionsHint: [
    'Policies leave alone sessions that are running, open, pinned, scheduled or flagged. Outside the trash, blank sessions stay, and subagents go only with their parent. A session whose archive time is unknown is never moved to the trash.',
    '自动整理不会处理运行中、已打开、已置顶、有定时任务或有问题的会话。在回收站之外，空白会话不会被处理，子代理只随父会话一起处理。归档时间未知的会话不会被移到回收站。',
  ],
  days: ['days', '天'],
  daysLabel: [(name: string) => `Days for: ${name}`, (name: string) => `${name}的天数`],
  rangeError: [
    (minimum: number, maximum: number) => `Enter a whole number from ${minimum} to ${maximum}.`,
    (minimum: number, maximum: number) => `请输入 ${minimum} 到 ${maximum} 之间的整数。`,
  ],
  notSaved: [
    (saved: number) => `Not saved. The saved value is ${saved}.`,
    (saved: number) => `未能保存，已保存的值是 ${saved}。`,
  ],
  changedElsewhere: [
    'The settings have changed, so nothing was done. Check them and try again.',
    '设置已发生变化，因此没有执行任何操作。请核对后重试。',
  ],
  matchCount: [
    (n: number) => (n ? `Would take ${pluralize(n, 'session')} now` : 'Would take nothing now'),
    (n: number) => (n ? `现在会处理 ${n} 个会话` : '现在没有符合条件的会话'),
  ],
  matchSummary: [
    (n: number, limit: number) =>
      n
        ? `It would take ${n === 1 ? 'this session' : `these ${pluralize(n, 'session')}`} now${n > limit ? `, oldest first and ${limit} in each run` : ''}.`
        : 'No session is old enough for it now.',
    (n: number, limit: number) =>
      n
        ? `现在会处理以下 ${n} 个会话${n > limit ? `，从最旧的开始，每次 ${limit} 个` : ''}。`
        : '目前没有符合条件的会话。',
  ],
  enable: ['Switch on', '开启'],
  save: ['Save', '保存'],
  intervalLabel: ['Check every', '检查间隔'],
  minutes: ['minutes', '分钟'],
  limitLabel: ['Take at most', '每次最多处理'],
  limitUnit: ['sessions in a run', '个会话'],
  runNow: ['Run now', '立即运行'],
  lastRun: [(when: string) => `Last run ${when}:`, (when: string) => `上次运行（${when}）：`],
  neverRun: ['No run yet.', '尚未运行过。'],
  runCounts: [
    (archived: number, trashed: number, deleted: number) =>
      `${archived} archived, ${trashed} moved to the trash, ${deleted} deleted.`,
    (archived: number, trashed: number, deleted: number) =>
      `归档 ${archived} 个，移到回收站 ${trashed} 个，删除 ${deleted} 个。`,
  ],
  notDone: [
    (skipped: number, failed: number) => ` ${skipped} skipped, ${failed} failed.`,
    (skipped: number, failed: number) => `跳过 ${skipped} 个，失败 ${failed} 个。`,
  ],
  deferred: [(n: number) => ` ${n} left for later runs.`, (n: number) => `还剩 ${n} 个，留待下次处理。`],
  announced: [
    (n: number) => ` ${n} marked as due for deletion in the Trash, and left for a later run.`,
    (n: number) => `${n} 个已在回收站中标为“即将删除”，留待之后的运行处理。`,
  ],
  deleteGraceHint: [
    'An automatic run first marks a session as due for deletion in the Trash, and a run at least a day later deletes it. “Run now” deletes what is due at once. What a Health fix set aside is never deleted.',
    '自动运行会先在回收站中把会话标为“即将删除”，至少一天后的运行才会删除它。“立即运行”会马上删除已到期的会话。由健康检查移入的会话永远不会被自动删除。',
  ],
  nextRun: [(when: string) => ` Next run: ${when}.`, (when: string) => `下次运行：${when}。`],
  allDisabled: [' Every policy is off.', '所有规则均未开启。'],
  cronHint: [
    'Policies run only while dsh-attic does. To run them without it, add this line with crontab -e, or to your system’s scheduler:',
    '自动整理只在 dsh-attic 运行时执行。如需在它未运行时执行，请用 crontab -e 或系统的计划任务添加这一行：',
  ],
  dsh: ['With DSH', '与 DSH 配合'],
  bridge: ['Bridge', '桥接插件'],
  bridgeHint: [
    'Lets you make changes while DSH runs. It is one small plugin file in your DSH home, and one row in its cordis.patch.yml.',
    '让你在 DSH 运行时也能修改。它只是 DSH 主目录中的一个小插件文件，以及 cordis.patch.yml 中的一条配置。',
  ],
  installed: ['Installed', '已安装'],
  disconnect: ['Disconnect', '断开连接'],
  agents: ['Tools for agents', '智能体工具'],
  agentsHint: [
    'Lets DSH’s agent list, search, archive and trash sessions. It can never delete permanently. Add this to cordis.patch.yml in your DSH home, replacing a lone [] if the file has one:',
    '让 DSH 的智能体可以列出、搜索、归档会话或移到回收站，但永远不能永久删除。把下面的内容加入 DSH 主目录中的 cordis.patch.yml（如果文件里只有 []，请替换它）：',
  ],
  plugin: ['An entry inside DSH', 'DSH 内的入口'],
  pluginHint: [
    'Adds Attic to DSH’s sidebar and, in newer releases, to each session’s menu. Run this, then restart DSH:',
    '在 DSH 侧边栏中加入 Attic 入口；较新的版本还会加入会话菜单。运行下面的命令，然后重启 DSH：',
  ],
  appearance: ['Appearance', '外观'],
  theme: ['Theme', '主题'],
  system: ['Follow the system', '跟随系统'],
  light: ['Light', '浅色'],
  dark: ['Dark', '深色'],
})

export const policyTexts = defineTexts({
  archive: [
    ['Archive idle sessions', 'After no new prompt for'],
    ['归档闲置的会话', '距上次提问超过'],
  ],
  trash: [
    ['Move archived sessions to the trash', 'After being archived for'],
    ['把已归档的会话移到回收站', '归档超过'],
  ],
  delete: [
    ['Delete from the trash, permanently', 'After being in the trash for'],
    ['从回收站永久删除', '在回收站中超过'],
  ],
} as const)
