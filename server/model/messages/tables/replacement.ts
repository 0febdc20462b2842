/** Why a log was not replaced. */
import { defineMessages } from '../template.ts'

export const REPLACEMENT_MESSAGES = defineMessages({
  mismatch: { en: '{path} does not read back as it was written', zh: '{path} 读回的内容与写入的不一致' },
  'in-database': {
    en: 'it is in a SQLite store, and only log files are repaired',
    zh: '它位于 SQLite 存储中，只有日志文件可以修复',
  },
  'no-log': { en: 'it has no log', zh: '它没有日志' },
  'still-refused': { en: 'DSH {release} would still refuse it', zh: 'DSH {release} 仍会拒绝它' },
  'unknown-version': {
    en: '"dshVersion" must be {ids}, or a version of DSH that writes the same log format as one of them. Received "{received}".',
    zh: '“dshVersion”必须是 {ids}，或与其中之一使用相同日志格式的 DSH 版本，收到的是“{received}”。',
    publicCode: 'bad-request',
  },
  'user-only': {
    en: 'Only the user can change a log. Repair the session in dsh-attic’s page.',
    zh: '只有用户可以修改日志，请在 dsh-attic 页面中修复会话。',
    publicCode: 'forbidden',
  },
  'apply-not-found': {
    en: 'The history has no plan "{id}".',
    zh: '历史记录中没有计划“{id}”。',
    publicCode: 'not-found',
  },
  'not-undoable': {
    en: 'Plan "{id}" did not repair or move sessions. Only those changes can be undone from the history.',
    zh: '计划“{id}”不是会话修复或移动，只有这两类改动可以从历史记录中撤销。',
    publicCode: 'bad-request',
  },
  'no-originals': {
    en: 'No original of this repair is kept. It changed no log, was undone, or its originals were discarded.',
    zh: '这次修复没有保留的原件：它没有修改日志、已被撤销，或原件已被丢弃。',
    publicCode: 'not-found',
  },
})
