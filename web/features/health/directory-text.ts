import { defineTexts } from '../../i18n/language.ts'

export const t = defineTexts({
  missingProjects: ['Projects whose folder is missing', '文件夹已不存在的项目'],
  missingProjectsHint: [
    'DSH no longer lists their sessions under them. If the folder was renamed or moved, relink the project. If its disk is not mounted, mount it.',
    'DSH 不再在这些项目下列出它们的会话。如果文件夹被重命名或移动了，请重新关联；如果所在磁盘未挂载，请先挂载。',
  ],
  unregistered: ['Sessions outside a project', '不在项目中的会话'],
  unregisteredHint: [
    'DSH lists these under no project. If you renamed a project’s folder, relink the project instead of adding them: DSH may have created an empty folder with the old name.',
    'DSH 没有把这些会话列在任何项目下。如果你重命名过项目的文件夹，请重新关联该项目，而不是把它们加入：DSH 可能已用旧名称新建了一个空文件夹。',
  ],
  adoptable: ['In a project’s folder, but not in its list', '位于项目的文件夹中，但不在其列表里'],
  missingDirectory: ['The folder does not exist on this computer', '本机上没有这个文件夹'],
  foreign: ['The folder is a path of another operating system', '文件夹是另一种操作系统的路径'],
  foreignHint: [
    'A repair cannot fix this. Relink their project, or move them to a folder on this computer.',
    '修复无法解决这个问题。请重新关联它们的项目，或把它们移动到本机的文件夹。',
  ],
  unchecked: ['Folders that could not be checked', '未能检查的文件夹'],
  uncheckedHint: [
    'They may or may not exist: permission was denied, or their disk did not answer.',
    '无法确定它们是否存在：没有访问权限，或所在磁盘没有响应。',
  ],
})
