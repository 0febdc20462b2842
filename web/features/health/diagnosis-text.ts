import type { FaultKind } from '../../../server/model/diagnosis.ts'
import type { HomeRelease } from '../../../server/model/diagnosis-report.ts'
import { defineTexts, pluralize, type TranslationPair } from '../../i18n/language.ts'

export const t = defineTexts({
  homeRelease: [
    (release: string) => `Sessions are checked against DSH ${release}`,
    (release: string) => `按 DSH ${release} 检查会话`,
  ],
  releaseControl: ['Your DSH release', '你使用的 DSH 版本'],
  automatic: [(release: string) => `Automatic (${release})`, (release: string) => `自动（${release}）`],
  detectedDiffers: [
    (release: string) => ` Automatic detection gives ${release}.`,
    (release: string) => `自动判断的结果是 ${release}。`,
  ],
  checking: ['Checking which sessions DSH can open…', '正在检查 DSH 能打开哪些会话…'],
  needRepair: [
    (n: number) => `${pluralize(n, 'session needs', 'sessions need')} repair`,
    (n: number) => `${n} 个会话需要修复`,
  ],
  needRepairHint: [
    'You see every change first. Each message that can be read is kept, and so is each original log.',
    '所有修改都会先给你过目。能读取的消息和原始日志都会保留。',
  ],
  repairAll: ['Repair all…', '全部修复…'],
  repairGroup: [(n: number) => `Repair all ${n.toLocaleString('en')}…`, (n: number) => `修复这 ${n} 个…`],
  refused: [
    (release: string) => `DSH ${release} refuses these, or loses messages`,
    (release: string) => `在 DSH ${release} 中无法使用或会丢失消息的会话`,
  ],
  beforeUpgrade: ['Before you upgrade', '升级之前'],
  beforeUpgradeHint: [
    (release: string) =>
      `A later DSH would refuse these sessions or lose their messages. A repair now keeps them working in ${release} too.`,
    (release: string) => `更新版本的 DSH 会拒绝这些会话或丢失其中的消息。现在修复后，它们在 ${release} 中仍然可用。`,
  ],
  nothingBeforeUpgrade: [
    'There is nothing to do yet. These sessions can be repaired only once you have upgraded DSH.',
    '目前无需操作。这些会话要等升级 DSH 之后才能修复。',
  ],
  afterUpgrade: ['After the upgrade', '升级后再修复'],
  afterUpgradeHint: [
    (release: string) =>
      `DSH ${release} would refuse the repaired log. Upgrade first, check that the new release shows above, then repair.`,
    (release: string) => `DSH ${release} 不接受修复后的日志。请先升级，确认上方显示的是新版本，然后再修复。`,
  ],
  unchecked: ['Not checked', '未检查'],
  uncheckedHint: ['Whether DSH can open these sessions is not known.', '无法确定 DSH 能否打开这些会话。'],
  noneFound: ['No problem was found, but some sessions could not be checked.', '没有发现问题，但有些会话未能检查。'],
  healthyNow: [
    (release: string) => `Nothing is wrong in DSH ${release}.`,
    (release: string) => `在 DSH ${release} 中没有问题。`,
  ],
  pluginEvents: [(plugin: string) => `Events of the plugin ${plugin}`, (plugin: string) => `插件 ${plugin} 写入的事件`],
  unknownEvents: [
    (eventType: string) => `Events of the unknown type ${eventType}`,
    (eventType: string) => `未知类型 ${eventType} 的事件`,
  ],
  showFewer: ['Show fewer', '收起'],
  originals: ['Originals kept by repairs', '修复时保留的原始日志'],
  discardOriginals: ['Discard', '丢弃'],
  discardQuestion: [
    (n: number) => (n === 1 ? 'Discard the original for good?' : `Discard ${pluralize(n, 'original')} for good?`),
    (n: number) => `永久丢弃 ${n} 份原始日志？`,
  ],
  discardHint: [
    (size: string) =>
      `This frees ${size}. The repaired sessions stay as they are. The repair can no longer be undone, and whatever it left out is gone.`,
    (size: string) => `这会释放 ${size}。修复后的会话保持不变，但修复将无法撤销，修复时略去的内容也会永久消失。`,
  ],
})

export const releaseSourceTexts = defineTexts({
  bridge: ['The connected DSH reports this release.', '这是已连接的 DSH 报告的版本。'],
  user: ['You chose this release.', '这是你选择的版本。'],
  files: [
    'This is judged from the files that DSH has written. If you have just upgraded, choose your release.',
    '这是根据 DSH 写入的文件判断的。刚升级时从文件中看不出来，如有不符请更正。',
  ],
  default: [
    'This is a guess, because DSH has written nothing that shows its release. Correct it if need be.',
    'DSH 还没有写入任何能表明版本的文件，这只是推测，如有不符请更正。',
  ],
} satisfies Record<HomeRelease['source'], TranslationPair>)

export const faultTitles = defineTexts({
  framing: ['The log file is damaged or wrongly compressed', '日志文件损坏或压缩方式有误'],
  header: ['The header is missing or invalid', '文件头缺失或无效'],
  numbering: ['Events are missing, repeated or out of order', '事件缺失、重复或顺序错乱'],
  'unknown-event': ['Events that DSH does not know', 'DSH 不认识的事件'],
  'unknown-key': ['Fields that DSH does not know', 'DSH 不认识的字段'],
  descriptor: ['Subagents recorded for another release', '子代理的记录属于其他版本'],
  'message-shape': ['Malformed messages', '消息格式有误'],
  'tool-call': ['Tool calls that do not match their results', '工具调用与结果不匹配'],
  turn: ['Turns that do not start or end properly', '对话轮次没有正常开始或结束'],
  inbox: ['An inconsistent queue of waiting prompts', '待处理提问的队列有误'],
  preset: ['An agent preset that is not installed', '代理预设未安装'],
  attachment: ['Missing or damaged images', '图片缺失或损坏'],
  'provider-text': ['Text that a model provider rejects', '模型服务会拒绝的文本'],
  'dropped-tail': ['Messages that DSH would silently drop', 'DSH 会悄悄丢弃的消息'],
  'lost-messages': ['Messages lost in an upgrade, which can be recovered', '升级时丢失、但可以找回的消息'],
  other: ['Other causes', '其他原因'],
} satisfies Record<FaultKind, TranslationPair>)
