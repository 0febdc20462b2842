import type { FindingCode, FixKind, RegistryRecoveryCounts } from '../../../server/model/health.ts'
import type { IssueCode } from '../../../server/model/issue.ts'
import { defineTexts, pluralize, type TranslationPair } from '../../i18n/language.ts'

export const t = defineTexts({
  description: [
    'One damaged file can stop DSH from starting. Every fix here first shows what it will change, and keeps what it replaces.',
    '一个损坏的文件就可能让 DSH 无法启动。这里的每项修复都会先说明要修改什么，并保留被替换的内容。',
  ],
  fatal: ['Stops DSH from starting', '导致 DSH 无法启动'],
  nonFatal: ['Lesser problems', '次要问题'],
  noneFatal: ['Nothing found here stops DSH from starting.', '没有发现会导致 DSH 无法启动的问题。'],
  healthy: ['All is well', '一切正常'],
  healthyHint: [
    'No damaged logs, no dead records, and nothing that stops DSH from starting.',
    '没有损坏的日志，没有失效的记录，也没有导致 DSH 无法启动的问题。',
  ],
  scanIncomplete: ['Not everything could be checked', '有些内容未能检查'],
  scanIncompleteHint: [
    'Nothing is wrong with what could be read. The banner above says what could not.',
    '能读取的部分没有问题，上方的横幅说明了哪些内容无法读取。',
  ],
  modifiedAgo: [(age: string) => `changed ${age}`, (age: string) => `${age}修改`],
  repairs: ['Fixes that can be undone', '可以撤销的修复'],
  undoQuestion: ['Undo this fix?', '撤销这项修复？'],
  undoHint: [
    'The file goes back to how it was, problem included. If that stopped DSH from starting, it will again.',
    '文件会恢复原状，问题也会随之回来。如果它曾导致 DSH 无法启动，撤销后仍会如此。',
  ],
  discard: ['Discard the copy', '丢弃副本'],
  discardQuestion: ['Discard the copy for good?', '永久丢弃这份副本？'],
  discardHint: [
    (size: string) => `This frees ${size}. The kept copy of this file is deleted, and the fix can no longer be undone.`,
    (size: string) => `这会释放 ${size}。为这个文件保留的旧副本将被删除，这项修复也无法再撤销。`,
  ],
  storeUnmountedHint: [
    'If the sessions are on a disk or a share that is not mounted, mount it and they come back. Clear the records only if you know that the logs are gone: DSH then forgets each session’s project and archive state.',
    '如果会话位于尚未挂载的磁盘或共享目录中，挂载后它们就会回来。只有确定日志已不存在时才清除记录：清除后 DSH 会忘记各会话所属的项目和归档状态。',
  ],
  onlyProfiles: [
    (names: string[]) => `It stops DSH only when it is started with the profile ${names.join(' or ')}.`,
    (names: string[]) => `仅当 DSH 以 profile ${names.join('、')} 启动时才会受影响。`,
  ],
  tolerated: ['Your DSH release starts anyway, but without this.', '你的 DSH 版本仍能启动，但不会加载这部分内容。'],
  credentialsHint: [
    'This file holds your keys, so dsh-attic never shows, copies or changes it.',
    '这个文件保存着你的密钥，因此 dsh-attic 不会显示、复制或修改它。',
  ],
  editCredentials: [
    ' Correct it in an editor, or rename it and enter your keys in DSH again.',
    '请用编辑器修正，或将它改名后在 DSH 中重新输入密钥。',
  ],
  destination: [(path: string) => `DSH expects it in ${path}`, (path: string) => `DSH 预期它位于 ${path}`],
  manualFixHint: [
    'There is no safe automatic fix. This entry goes away once you have corrected the file.',
    '没有安全的自动修复方法。修正文件后，这一项会自动消失。',
  ],
  missingPluginHint: [
    'To keep the plugin, cancel and install it again instead.',
    '如果想保留这个插件，请取消，并重新安装它。',
  ],
  fixed: ['Fixed', '已修复'],
  undone: ['The fix was undone', '已撤销修复'],
  recoverySummary: [
    ({ projects, sessions, archived, pinned }: RegistryRecoveryCounts) =>
      `The new file keeps ${pluralize(projects, 'project')} with ${pluralize(sessions, 'session')}, ${pluralize(archived, 'archive mark')} and ${pluralize(pinned, 'pin')}.`,
    ({ projects, sessions, archived, pinned }: RegistryRecoveryCounts) =>
      `新文件将保留 ${projects} 个项目（${sessions} 个会话）、${archived} 个归档标记和 ${pinned} 个置顶。`,
  ],
  copiesHint: [
    'This id is stored in several places. Compare them before you set one aside.',
    '这个 ID 存在于多处，移走前请先比较。',
  ],
  thisCopy: ['This copy', '这一份'],
  otherCopy: ['Another copy', '另一份'],
  messageCount: [(n: number) => pluralize(n, 'message'), (n: number) => `${n} 条消息`],
  lastActive: [(age: string) => `last active ${age}`, (age: string) => `最后活动：${age}`],
  notIndexed: ['Not read yet', '尚未读取'],
})

/** Titles for the finding codes that are not session issue codes. */
export const findingTitles = defineTexts({
  'stray-log': ['A log lies directly in a project’s folder', '有日志直接放在项目文件夹中'],
  registry: ['DSH’s workspace registry is damaged', 'DSH 的工作区登记表已损坏'],
  'registry-newer': [
    'DSH’s workspace registry is from a newer DSH. Repair it only if yours does not start',
    '工作区登记表来自较新的 DSH。仅当你的 DSH 无法启动时才需要修复',
  ],
  'feedback-unreadable': ['DSH’s file of message feedback is damaged', 'DSH 的消息反馈文件已损坏'],
  'cache-unreadable': ['DSH’s session cache is damaged', 'DSH 的会话缓存已损坏'],
  'cache-oversized': ['DSH’s session cache is very large, which slows DSH down', 'DSH 的会话缓存过大，会拖慢 DSH'],
  'dead-records': ['DSH has records of sessions that have no log', 'DSH 记录了一些没有日志的会话'],
  'store-unmounted': [
    'The sessions folder was found empty although DSH has records. Its disk may not be mounted',
    '曾发现会话文件夹是空的，但 DSH 仍有记录，所在磁盘可能未挂载',
  ],
  'patch-invalid': ['A patch file of DSH is damaged', 'DSH 的补丁配置文件已损坏'],
  'plugin-missing': ['A plugin that DSH is told to load is missing', 'DSH 要加载的插件不存在'],
  'manifest-invalid': ['The package.json of a DSH profile is damaged', 'DSH profile 的 package.json 已损坏'],
  'settings-invalid': ['DSH’s settings file is damaged', 'DSH 的设置文件已损坏'],
  'credentials-invalid': ['DSH cannot load its credentials file', 'DSH 无法加载凭据文件'],
} satisfies Record<Exclude<FindingCode, IssueCode>, TranslationPair>)

export const fixNames = defineTexts({
  'set-aside': ['Set aside', '移走'],
  'clear-records': ['Clear the records', '清除记录'],
  'set-cache-aside': ['Set the cache aside', '移走缓存'],
  'set-feedback-aside': ['Set the feedback aside', '移走反馈文件'],
  'repair-registry': ['Repair the registry', '修复登记表'],
  'move-log': ['Move the log', '移动日志'],
  'edit-config': ['Repair the file', '修复文件'],
  'set-config-aside': ['Set the folder aside', '移走文件夹'],
} satisfies Record<FixKind, TranslationPair>)

export const fixEffects = defineTexts({
  'set-aside': [
    'It moves to the trash, unchanged, where you can still read it. No policy deletes it. Its subagents stay.',
    '它会原样移到回收站，仍然可以阅读，也不会被任何策略删除。它的子代理保持不动。',
  ],
  'clear-records': [
    'These ids leave DSH’s registry and cache. No conversation is touched.',
    '这些 ID 会从 DSH 的登记表和缓存中移除，不会影响任何对话。',
  ],
  'set-cache-aside': [
    'DSH makes a new cache. Until you open a session there, DSH lists it without its title. The old file is kept.',
    'DSH 会建立新的缓存。在 DSH 中打开某个会话之前，列表里不会显示它的标题。旧文件会保留。',
  ],
  'set-feedback-aside': [
    'DSH starts without your ratings of its answers. The old file is kept.',
    'DSH 启动后将不再显示你对回答的评价，旧文件会保留。',
  ],
  'repair-registry': [
    'A new registry is written from all that can be read. The old file is kept.',
    '会根据所有可读取的内容写入新的登记表，旧文件会保留。',
  ],
  'move-log': [
    'The session moves, unchanged, to the folder in which DSH expects it.',
    '会话会原样移到 DSH 预期的文件夹。',
  ],
  'edit-config': ['The old file is kept, and only this changes:', '旧文件会保留，只做以下修改：'],
  'set-config-aside': [
    'The folder is moved out of DSH’s way and kept, with all that it holds.',
    '这个文件夹会连同其中的内容一起移走并保留。',
  ],
} satisfies Record<FixKind, TranslationPair>)
