import type { ImportPhase } from '../../../server/model/import-plan.ts'
import { defineTexts, pluralize, type TranslationPair } from '../../i18n/language.ts'

export const phaseLabels = defineTexts({
  upload: ['Uploading…', '正在上传…'],
  unpack: ['Unpacking and verifying…', '正在解压并校验…'],
  check: ['Comparing with the sessions here…', '正在与本机的会话比对…'],
  diagnose: ['Checking that DSH can open them…', '正在检查 DSH 能否打开它们…'],
} satisfies Record<ImportPhase, TranslationPair>)

export const t = defineTexts({
  title: ['Import sessions', '导入会话'],
  hint: [
    'Choose a backup, or a ZIP exported by dsh-attic or by DSH. You see what it holds before anything changes.',
    '选择一份备份，或由 dsh-attic、DSH 导出的 ZIP。做任何修改之前，都会先显示其中的内容。',
  ],
  chooseFile: ['Choose a ZIP, or drop one here', '选择 ZIP，或把它拖到这里'],
  question: [
    (n: number) => (n ? `Import ${pluralize(n, 'session')}?` : 'Nothing to import'),
    (n: number) => (n ? `导入 ${n} 个会话？` : '没有可导入的会话'),
  ],
  updateQuestion: ['Update from this backup?', '用此备份更新会话？'],
  madeAt: [(time: string) => `From a backup made ${time}.`, (time: string) => `备份时间：${time}。`],

  directoriesHeading: [
    (n: number) =>
      n === 1 ? 'Where is this folder on this computer?' : `Where are these ${n} folders on this computer?`,
    (n: number) => (n === 1 ? '这个文件夹在本机的什么位置？' : `这 ${n} 个文件夹在本机的什么位置？`),
  ],
  parentLabel: ['All at once: everything in', '一次全部指定：其上级文件夹'],
  parentHint: [
    (n: number) => `Applies to the ${n} folders in it, except those that you fill in below.`,
    (n: number) => `应用于其中的 ${n} 个文件夹；在下方单独填写的除外。`,
  ],
  directoryPlaceholder: ['Its path on this computer', '它在本机上的路径'],
  skippedIfEmpty: ['skipped if left empty', '留空则跳过'],
  missingIfEmpty: ['leave it empty to relink later', '也可留空，之后再重新关联'],
  directoryRequired: [
    'Enter where this folder is. DSH cannot use its sessions without it.',
    '请输入此文件夹的位置，否则 DSH 无法使用其中的会话。',
  ],
  willSkip: [
    (n: number) =>
      `${pluralize(n, 'session')} will be skipped unless you say where ${n === 1 ? 'its folder is' : 'their folders are'}.`,
    (n: number) => `若不指定文件夹的位置，将跳过 ${n} 个会话。`,
  ],

  contentsHeading: ['To be restored', '将恢复的内容'],
  projectCount: [(n: number) => pluralize(n, 'project'), (n: number) => `${n} 个项目`],
  archivedCount: [(n: number) => pluralize(n, 'archived session'), (n: number) => `${n} 个已归档的会话`],
  pinnedCount: [(n: number) => pluralize(n, 'pin'), (n: number) => `${n} 个置顶`],
  attachmentCount: [(n: number) => pluralize(n, 'attachment'), (n: number) => `${n} 个附件`],
  pinned: ['Pinned', '已置顶'],
  flagged: ['Flagged', '有问题'],
  hasOriginalHint: [
    'A flagged session had a problem when it was exported. Only what could be read is imported, and its original file stays in the ZIP, under damaged/.',
    '带标记的会话在导出时就有问题。只会导入当时能读取的部分，原始文件仍留在 ZIP 的 damaged/ 中。',
  ],
  updateOffer: [
    (n: number) => `Update ${pluralize(n, 'session')} that the backup continues`,
    (n: number) => `更新 ${n} 个在备份中有后续内容的会话`,
  ],
  updateHint: [
    'The backup has everything that is here, and later messages too. Each current log is kept as an original, listed in Health.',
    '备份包含本机已有的全部内容，以及之后的消息。现有日志会作为原始日志保留，可在健康检查中查看。',
  ],
  updatable: ['Sessions that can be updated', '可更新的会话'],
  diverged: [
    (n: number) =>
      `${pluralize(n, 'session has', 'sessions have')} diverged: the backup’s copy and this computer’s went on differently. This computer’s is kept as it is.`,
    (n: number) => `${n} 个会话已出现分歧：备份中的副本与本机的副本各有不同的后续内容。本机的副本保持不变。`,
  ],
  divergedLabel: ['Diverged sessions', '出现分歧的会话'],
  alreadyHere: [
    (n: number) => `${pluralize(n, 'session is', 'sessions are')} already here, with everything that the ZIP has.`,
    (n: number) => `${n} 个会话已在本机，且包含 ZIP 中的全部内容。`,
  ],
  damagedFiles: [
    (n: number) => `Missing from the ZIP, or changed since it was made: ${pluralize(n, 'file')}`,
    (n: number) => `${n} 个文件在 ZIP 中缺失，或在导出后被改动过`,
  ],
  ignored: [
    (n: number) => `Ignored, as not part of an export: ${pluralize(n, 'file')}`,
    (n: number) => `已忽略 ${n} 个不属于导出内容的文件`,
  ],

  import: ['Import', '导入'],
  update: ['Update', '更新'],
  importing: ['Importing…', '正在导入…'],
  cancelling: ['Stopping. The sessions imported so far stay.', '正在停止。已导入的会话会保留。'],
  imported: [
    (added: number, updated: number) =>
      added
        ? `Imported ${pluralize(added, 'session')}${updated ? `, and updated ${updated.toLocaleString('en')}` : ''}`
        : `Updated ${pluralize(updated, 'session')}`,
    (added: number, updated: number) =>
      [added && `已导入 ${added} 个会话`, updated && `已更新 ${updated} 个会话`].filter(Boolean).join('，'),
  ],
  nothingImported: ['Nothing was imported', '没有导入任何会话'],
  skipDiagnosis: ['Skip the check', '跳过检查'],
  unchecked: [
    (n: number) =>
      `${pluralize(n, 'session was', 'sessions were')} not checked. Health will show any that DSH cannot open.`,
    (n: number) => `${n} 个会话尚未检查。若 DSH 无法打开，健康检查中会显示。`,
  ],
  needsRepair: [
    (n: number) =>
      `${pluralize(n, 'session needs', 'sessions need')} a repair before DSH can use all of ${n === 1 ? 'it' : 'them'}.`,
    (n: number) => `${n} 个会话需要修复，之后 DSH 才能正常使用。`,
  ],
  repair: ['Repair…', '修复…'],
  directoryMissing: [
    (n: number) =>
      `${pluralize(n, 'session is', 'sessions are')} in a folder that does not exist here. Health can relink it.`,
    (n: number) => `${n} 个会话所在的文件夹在本机不存在，可在健康检查中重新关联。`,
  ],
  importRest: ['Import the rest…', '导入其余会话…'],
})
