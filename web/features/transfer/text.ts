import { defineTexts } from '../../i18n/language.ts'

/** The labels of the buttons that open the dialogs, whose own texts load with them. */
export const t = defineTexts({
  backUpEverything: ['Back up everything', '全部备份'],
  backUpProject: ['Back up', '备份'],
  backupHeading: ['Backup', '备份'],
  backupHint: [
    'Every session and project in one ZIP, which Import restores here or on another computer.',
    '把所有会话和项目存为一个 ZIP，可在本机或其他电脑上导入恢复。',
  ],
})
