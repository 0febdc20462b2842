/** Why an uploaded ZIP, or a session in it, is not imported. `path` is the name of an entry in it. */
import { defineMessages } from '../template.ts'

export const IMPORT_MESSAGES = defineMessages({
  'invalid-zip': {
    en: 'This is not a ZIP, or it is damaged or incomplete.',
    zh: '这不是 ZIP 文件，或者它已损坏、不完整。',
    publicCode: 'bad-archive',
  },
  'no-logs': { en: 'The archive holds no session log.', zh: '压缩包中没有会话日志。', publicCode: 'bad-archive' },
  'too-large': {
    en: 'An archive can be at most {limit} GB.',
    zh: '压缩包不能超过 {limit} GB。',
    publicCode: 'too-large',
  },
  'too-many-entries': {
    en: 'The archive has more than {limit} entries.',
    zh: '压缩包中的文件超过 {limit} 个。',
    publicCode: 'too-large',
  },
  'unpacked-too-large': {
    en: 'The archive would unpack to more than {limit} GB.',
    zh: '压缩包解压后会超过 {limit} GB。',
    publicCode: 'too-large',
  },
  'link-entry': {
    en: '"{path}" in the archive is a link.',
    zh: '压缩包中的“{path}”是一个链接。',
    publicCode: 'bad-archive',
  },
  'encrypted-entry': {
    en: '"{path}" in the archive is encrypted.',
    zh: '压缩包中的“{path}”已加密。',
    publicCode: 'bad-archive',
  },
  'damaged-entry': {
    en: '"{path}" in the archive is damaged.',
    zh: '压缩包中的“{path}”已损坏。',
    publicCode: 'bad-archive',
  },
  'unsupported-compression': {
    en: '"{path}" in the archive is compressed by a method other than Deflate.',
    zh: '压缩包中的“{path}”使用了 Deflate 以外的压缩方式。',
    publicCode: 'bad-archive',
  },
  'compression-ratio': {
    en: '"{path}" in the archive would grow more than {limit} times.',
    zh: '压缩包中的“{path}”解压后会增大 {limit} 倍以上。',
    publicCode: 'bad-archive',
  },
  'archive-ratio': {
    en: 'The archive would grow more than {limit} times.',
    zh: '压缩包解压后会增大 {limit} 倍以上。',
    publicCode: 'bad-archive',
  },
  'path-traversal': {
    en: '"{path}" in the archive has a path that leads out of the archive.',
    zh: '压缩包中的“{path}”的路径指向压缩包之外。',
    publicCode: 'bad-archive',
  },
  'digest-mismatch': {
    en: '"{path}" in the archive does not match the digest in its name.',
    zh: '压缩包中的“{path}”与文件名中的摘要不符。',
    publicCode: 'bad-archive',
  },
  'empty-log': { en: '"{path}" in the archive is empty.', zh: '压缩包中的“{path}”是空的。', publicCode: 'bad-archive' },
  'not-utf8': {
    en: '"{path}" in the archive is not UTF-8 text. Save it as UTF-8 and pack it again.',
    zh: '压缩包中的“{path}”不是 UTF-8 文本，请另存为 UTF-8 后重新打包。',
    publicCode: 'bad-archive',
  },
  'log-too-large': {
    en: '"{path}" in the archive is too large to read: {cause}.',
    zh: '压缩包中的“{path}”过大，无法读取：{cause}。',
    publicCode: 'bad-archive',
  },
  'missing-header': {
    en: '"{path}" in the archive does not start with a session header.',
    zh: '压缩包中的“{path}”不是以会话的文件头开始的。',
    publicCode: 'bad-archive',
  },
  'invalid-header': {
    en: '"{path}" in the archive has a header that DSH does not accept: {cause}.',
    zh: '压缩包中的“{path}”的文件头不被 DSH 接受：{cause}。',
    publicCode: 'bad-archive',
  },
  'version-mismatch': {
    en: '"{path}" in the archive is named for format {expectedVersion} but holds format {version}.',
    zh: '压缩包中的“{path}”的文件名标明格式 {expectedVersion}，内容却是格式 {version}。',
    publicCode: 'bad-archive',
  },
  'duplicate-session': {
    en: '"{path}" in the archive repeats the session {id}.',
    zh: '压缩包中的“{path}”与会话 {id} 重复。',
    publicCode: 'bad-archive',
  },
  'no-space': {
    en: 'The import needs about {count} MB on the disk that holds the home, and {limit} MB are free.',
    zh: '导入需要主目录所在的磁盘有约 {count} MB 空间，目前只剩 {limit} MB。',
    publicCode: 'disk-full',
  },
  cancelled: { en: 'The import was cancelled.', zh: '导入已取消。', publicCode: 'bad-request' },
  'checksum-mismatch': {
    en: '"{path}" does not match its checksum. If you edited it, remove {name} from the archive',
    zh: '“{path}”与校验和不符。如果你修改过它，请从压缩包中删除 {name}',
  },
  'file-missing': { en: 'the manifest lists "{path}", which is not there', zh: '清单列出的“{path}”不在压缩包中' },
  'format-unknown': {
    en: 'it has format {version}, and no known release reads more than format {expectedVersion}',
    zh: '它的格式为 {version}，而已知的 DSH 版本最高只能读取格式 {expectedVersion}',
  },
  'format-too-new': {
    en: 'it has format {version}, and DSH {release} reads up to format {expectedVersion}. Upgrade DSH, or set its release in Health',
    zh: '它的格式为 {version}，而 DSH {release} 最高只能读取格式 {expectedVersion}。请升级 DSH，或在“健康检查”中设置其版本',
  },
  identical: { en: 'the two copies are the same', zh: '两份内容相同' },
  'archive-continues': { en: 'the archive’s copy continues the home’s', zh: '压缩包中的那份在本机那份之后还有新内容' },
  'home-continues': { en: 'the home’s copy has all of the archive’s', zh: '本机那份已包含压缩包中那份的全部内容' },
  diverged: { en: 'the two copies have diverged, and the home’s is kept', zh: '两份内容已出现分歧，保留本机的那份' },
  'home-damaged': {
    en: 'the home’s copy is damaged, so the two cannot be compared. To take the archive’s, export the home’s, delete it and import again',
    zh: '本机那份已损坏，无法比对。若要使用压缩包中的那份，请先导出本机那份，将其删除后再重新导入',
  },
  'existing-directory': {
    en: 'directoryMap names "{directory}", which exists here. Only a missing directory is mapped: import without it, then relink the project.',
    zh: 'directoryMap 中的“{directory}”在本机存在。只有缺失的目录才能映射：请去掉它再导入，然后重新关联项目。',
    publicCode: 'bad-request',
  },
  'unknown-directory': {
    en: 'directoryMap names "{directory}", which is neither a missing directory of this import nor a parent of one.',
    zh: 'directoryMap 中的“{directory}”既不是本次导入缺失的目录，也不是其上级目录。',
    publicCode: 'bad-request',
  },
  'invalid-mapping': {
    en: '"{directory}" cannot be mapped: {cause}',
    zh: '无法映射“{directory}”：{cause}',
    publicCode: 'bad-request',
  },
  'not-updatable': {
    en: 'update names the session {id}, which this plan cannot update.',
    zh: 'update 中的会话 {id} 无法通过此计划更新。',
    publicCode: 'bad-request',
  },
})
