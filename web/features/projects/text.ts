import { defineTexts } from '../../i18n/language.ts'

export const t = defineTexts({
  archiveAll: ['Archive all…', '全部归档…'],
  trashAll: ['Move all to trash…', '全部移到回收站…'],
  remove: ['Remove project…', '移除项目…'],
  unregisteredHint: ['Sessions that no DSH project lists', '不属于任何 DSH 项目的会话'],
  removeQuestion: [(name: string) => `Remove “${name}” from DSH?`, (name: string) => `从 DSH 中移除“${name}”？`],
  removeHint: [
    'DSH stops listing the project. Its sessions stay, under Unregistered.',
    'DSH 将不再列出这个项目。它的会话会保留，并归入“未登记”。',
  ],
  trashDirectory: [
    'Also move its folder, with all the files in it, to the system’s trash',
    '同时把它的文件夹（含其中所有文件）移到系统回收站',
  ],
  confirmRemove: ['Remove', '移除'],
  removed: [(name: string) => `Removed “${name}”`, (name: string) => `已移除“${name}”`],
})
