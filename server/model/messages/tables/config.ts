/** Faults in DSH's configuration files, their fixes, and settings that restrict operations. None quotes a value. */
import { defineMessages } from '../template.ts'

export const CONFIG_MESSAGES = defineMessages({
  'not-utf8': { en: 'it is not UTF-8 text', zh: '它不是 UTF-8 文本' },
  'invalid-yaml': {
    en: 'it is not valid YAML at line {line} ({errorCode})',
    zh: '第 {line} 行不是有效的 YAML（{errorCode}）',
  },
  'not-a-list': { en: 'it is not a list of rows', zh: '它不是配置项的列表' },
  'unresolved-alias': { en: 'it has an alias with no anchor', zh: '有一个别名没有对应的锚点' },
  'unsupported-layout': { en: 'its layout cannot be kept', zh: '无法保留它的排版' },
  'not-editable': {
    en: '{path} was left as it is, because it cannot be edited: {cause}. Fix it and try again.',
    zh: '{path} 无法编辑，因此保持原样：{cause}。请修正后重试。',
    publicCode: 'patch-unreadable',
  },
  'sessions-moved': {
    en: 'DSH keeps them elsewhere. Start with --sessions {path}',
    zh: 'DSH 把会话存放在别处，请用 --sessions {path} 启动',
  },
  'registry-moved': {
    en: 'cordis.patch.yml has DSH keep its archive and pins outside {path}',
    zh: 'cordis.patch.yml 让 DSH 把归档和置顶保存在 {path} 之外',
  },
  'no-fix': {
    en: 'dsh-attic does not change {path}. Correct it yourself.',
    zh: 'dsh-attic 不会修改 {path}，请自行修正。',
    publicCode: 'not-found',
  },
  directory: { en: 'It is a folder, where DSH expects a file', zh: '这是一个文件夹，而 DSH 需要的是文件' },
  unreadable: { en: 'It cannot be read ({errorCode})', zh: '无法读取（{errorCode}）' },
  'nul-bytes': {
    en: 'Line {line} has zero bytes: the file is UTF-16, or a crash damaged it',
    zh: '第 {line} 行含有零字节：文件是 UTF-16 编码，或因崩溃而损坏',
  },
  syntax: { en: 'Line {line} is not valid YAML', zh: '第 {line} 行不是有效的 YAML' },
  'repeated-key': { en: 'Line {line} repeats a key', zh: '第 {line} 行的键重复了' },
  'no-rows': {
    en: 'It has no rows. DSH needs at least an empty list, []',
    zh: '文件中没有配置项，DSH 至少需要一个空列表 []',
  },
  'not-a-row': {
    en: 'Line {line} is not a row of a list, such as “- id: …”',
    zh: '第 {line} 行不是列表中的配置项（形如“- id: …”）',
  },
  'not-a-mapping': { en: 'Line {line} is not of the form “name: value”', zh: '第 {line} 行不是“名称: 值”的形式' },
  'invalid-insert': {
    en: 'The “insert” of the row at line {line} is not a list',
    zh: '第 {line} 行配置项的“insert”不是列表',
  },
  'invalid-entry': {
    en: 'The entry at line {line} names no plugin, or is a group without a list',
    zh: '第 {line} 行的条目没有指定插件，或是没有列表的分组',
  },
  'repeated-id': {
    en: 'The entry at line {line} has the id of an earlier one, which may be in another file',
    zh: '第 {line} 行条目的 id 与之前的条目重复，那个条目可能在另一个文件中',
  },
  'plugin-file-missing': {
    en: 'Line {line} loads {path}, and there is no such file',
    zh: '第 {line} 行要加载 {path}，但没有这个文件',
  },
  'plugin-package-missing': {
    en: 'Line {line} loads the package {plugin}, which is not installed',
    zh: '第 {line} 行要加载软件包 {plugin}，但它没有安装',
  },
  'bundle-unusable': {
    en: 'Line {line} lists the plugin {plugin}, which is not installed or is damaged',
    zh: '第 {line} 行列出的插件 {plugin} 没有安装或已损坏',
  },
  'invalid-json': {
    en: 'Line {line} is not valid JSON, or the file is not a JSON object',
    zh: '第 {line} 行不是有效的 JSON，或文件不是 JSON 对象',
  },
  'byte-order-mark': {
    en: 'Line 1 starts with a byte order mark (BOM), which DSH rejects',
    zh: '第 1 行以字节顺序标记（BOM）开头，DSH 不接受',
  },
  'invalid-bundles': {
    en: '“dsh.profile.bundles” is missing or is not a list of package names (line {line})',
    zh: '“dsh.profile.bundles”缺失，或不是软件包名称的列表（第 {line} 行）',
  },
  'invalid-credential': {
    en: 'Line {line} is not an entry that DSH accepts. A value may be empty, or need quotes',
    zh: '第 {line} 行不是 DSH 能接受的条目，值可能为空，或需要加引号',
  },
  'newer-credentials': {
    en: 'A newer DSH wrote it, in a layout that DSH 0.1.0 cannot read. Start the newer DSH',
    zh: '它由较新的 DSH 写入，DSH 0.1.0 无法读取这种格式，请启动较新的 DSH',
  },
  'not-private': {
    en: 'Other users have access to it, which DSH refuses. Run chmod 600 on it',
    zh: '其他用户可以访问它，DSH 会因此拒绝启动，请对它执行 chmod 600',
  },
  'converts-encoding': { en: 'It is converted from UTF-16 to UTF-8', zh: '从 UTF-16 转换为 UTF-8' },
  'converts-plain-utf8': {
    en: 'It is saved as plain UTF-8, with the same text',
    zh: '以不带 BOM 的 UTF-8 保存，文本不变',
  },
  'removes-nul': { en: 'The zero bytes are removed', zh: '移除零字节' },
  'comments-line': { en: 'Line {line} becomes a comment, so DSH ignores it', zh: '第 {line} 行改为注释，DSH 将忽略它' },
  'comments-lines': {
    en: 'Lines {line} to {limit} become comments, so DSH ignores them',
    zh: '第 {line} 至 {limit} 行改为注释，DSH 将忽略它们',
  },
  'adds-empty-list': { en: 'An empty list, [], is added', zh: '添加一个空列表 []' },
  'removes-entry': { en: 'The entry at line {line} is removed', zh: '移除第 {line} 行的条目' },
  'removes-bundle': {
    en: '{plugin} is removed from the profile’s bundles',
    zh: '从该 profile 的 bundles 中移除 {plugin}',
  },
  'rewrites-manifest': {
    en: 'It is written again from what can be read, with these bundles: {ids}',
    zh: '根据可读取的内容重新写入，bundles 为：{ids}',
  },
})
