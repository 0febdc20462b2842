import { defineTexts, pluralize } from '../../i18n/language.ts'

export const t = defineTexts({
  moveTitle: [(subject: string) => `Move ${subject} to…`, (subject: string) => `将 ${subject}移动到…`],
  destination: ['Project or folder', '项目或文件夹'],
  destinationHint: [
    'Choose a project, or type a path that starts with / or ~.',
    '选择一个项目，或输入以 / 或 ~ 开头的路径。',
  ],
  noMatch: [
    'No project matches. For another folder, type its full path.',
    '没有匹配的项目。如需其他文件夹，请输入完整路径。',
  ],
  projects: ['Projects', '项目'],
  typedDirectory: ['This folder', '此文件夹'],
  joinsProject: [
    (subject: string, name: string) => `${subject} will join the project “${name}”.`,
    (subject: string, name: string) => `${subject}将加入项目“${name}”。`,
  ],
  createsProject: [
    (subject: string) => `${subject} will move to a new project for this folder.`,
    (subject: string) => `${subject}将移动到为此文件夹新建的项目。`,
  ],
  alreadyThere: ['Already there, so there is nothing to change.', '已在此处，无需修改。'],
  noneMovable: ['Nothing can be moved now.', '现在无法移动。'],
  reloadDshPage: [
    'If DSH’s page then says “Session unavailable”, reload that page.',
    '如果之后 DSH 页面提示会话不可用，请刷新该页面。',
  ],
  moved: [
    (subject: string, name: string) => `Moved ${subject} to ${name}`,
    (subject: string, name: string) => `已将 ${subject}移动到 ${name}`,
  ],
  addToProject: [(name: string) => `Add to ${name}`, (name: string) => `加入 ${name}`],

  relink: ['Relink…', '重新关联…'],
  confirmRelink: ['Relink', '重新关联'],
  confirmMerge: ['Merge', '合并'],
  relinkTitle: [(name: string) => `Relink “${name}”`, (name: string) => `重新关联“${name}”`],
  previousDirectory: ['Old folder', '原文件夹'],
  newDirectory: ['New folder', '新文件夹'],
  newDirectoryHint: ['Type or paste its path. ~ is your home folder.', '输入或粘贴它的路径。~ 表示你的用户目录。'],
  relinkHint: [
    'Use this after you rename or move the project’s folder. Its sessions follow, with their titles, order, archive state and pins. No file in either folder is touched.',
    '重命名或移动项目文件夹之后使用。会话会随之迁移，标题、顺序、归档状态和置顶都会保留。两个文件夹中的文件都不会被改动。',
  ],
  relinks: [
    (subject: string) => `${subject} will follow the project to this folder.`,
    (subject: string) => `${subject}将随项目迁移到此文件夹。`,
  ],
  relinksEmpty: ['The project will point at this folder.', '项目将指向此文件夹。'],
  merges: [
    (name: string) => `“${name}” already has this folder, so the two projects merge.`,
    (name: string) => `“${name}”已使用此文件夹，因此两个项目会合并。`,
  ],
  skippedStay: [
    'The skipped sessions stay in the old project. Relink it again to bring them over.',
    '被跳过的会话会留在原项目中，之后可再次重新关联。',
  ],
  trashedFollow: [
    (n: number) =>
      `${pluralize(n, 'session')} in the trash will follow when ${n === 1 ? 'it is' : 'they are'} put back.`,
    (n: number) => `回收站中的 ${n} 个会话会在放回时随之迁移。`,
  ],
  relinked: [
    (name: string, path: string) => `Relinked “${name}” to ${path}`,
    (name: string, path: string) => `已将“${name}”重新关联到 ${path}`,
  ],
  merged: [
    (name: string, otherName: string) => `Merged “${name}” into “${otherName}”`,
    (name: string, otherName: string) => `已将“${name}”合并到“${otherName}”`,
  ],

  undoQuestion: ['Undo this change?', '撤销这项修改？'],
  undoImpossible: ['This change cannot be undone now', '这项修改现在无法撤销'],
  undoHint: [
    'Sessions and projects go back to where they were before it. Messages added since are kept.',
    '会话和项目会回到修改前的位置，之后新增的消息会保留。',
  ],
  movedBack: [(subject: string) => `Moved ${subject} back`, (subject: string) => `已将 ${subject}移回原处`],
  undone: ['The change is undone', '已撤销这项修改'],
})
