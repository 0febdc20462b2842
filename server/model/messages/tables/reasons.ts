/** Why a change was skipped or failed. The keys are public codes. */
import { defineMessages } from '../template.ts'

export const REASONS = defineMessages({
  'not-found': { en: 'There is no such session', zh: '没有这个会话' },
  running: { en: 'It is running in DSH', zh: '它正在 DSH 中运行' },
  pinned: { en: 'It is pinned in DSH', zh: '它在 DSH 中已置顶' },
  scheduled: { en: 'A schedule in DSH will run it', zh: 'DSH 中有定时任务会运行它' },
  open: { en: 'It is open in DSH. Archive it first', zh: '它正在 DSH 中打开，请先归档' },
  family: { en: 'A session in its family is protected', zh: '它的父会话或子代理受到保护', detail: 'protection' },
  'follows-parent': {
    en: 'It is archived with its parent. Restore the parent',
    zh: '它随父会话一起归档，请恢复父会话',
  },
  'in-trash': { en: 'It is in the trash. Put it back first', zh: '它在回收站中，请先放回' },
  changed: { en: 'It changed after the plan was made', zh: '它在计划生成后发生了变化' },
  duplicate: {
    en: 'Its id is stored in two places. Health can set one aside',
    zh: '它的 ID 存在于两处，可在“健康检查”中移走其中一份',
  },
  'unsafe-path': {
    en: 'Its folder is not where its header says, or is a link out of the sessions folder',
    zh: '它的文件夹与文件头不符，或是指向会话目录之外的链接',
  },
  'id-taken': { en: 'A session with this id already exists', zh: '已有相同 ID 的会话', optionalDetail: 'cause' },
  'wrong-encoding': {
    en: 'It is not compressed the way this home expects, so DSH would not start',
    zh: '它的压缩方式与此主目录不符，会导致 DSH 无法启动',
  },
  'would-break-dsh': {
    en: 'Its log is damaged in a way that would stop DSH from starting',
    zh: '它的日志已损坏，会导致 DSH 无法启动',
    detail: 'cause',
  },
  'data-missing': {
    en: 'It has no log to keep. Delete it to clear the record',
    zh: '它没有日志可保留，删除即可清除记录',
  },
  'store-unavailable': {
    en: 'The place where sessions are stored cannot be read',
    zh: '无法读取会话的存储位置',
    optionalDetail: 'cause',
  },
  'dsh-running': { en: 'DSH is running. Connect to it, or quit it', zh: 'DSH 正在运行，请连接或退出 DSH' },
  'two-registries': {
    en: 'Two DSH processes are open on this home and would overwrite each other. Quit one',
    zh: '有两个 DSH 进程在使用此主目录，会互相覆盖，请退出其中一个',
  },
  'in-use': { en: 'Another DSH process has it open', zh: '另一个 DSH 进程正在使用它' },
  'needs-restart': { en: 'Cannot delete until DSH restarts', zh: 'DSH 重启之前无法删除' },
  'unsupported-dsh': {
    en: 'This DSH release offers no safe way to do that. Quit DSH and try again',
    zh: '此版本的 DSH 无法安全地完成该操作，请退出 DSH 后重试',
  },
  'bridge-unsupported': {
    en: 'The bridge in the running DSH cannot do that. Quit DSH and try again, or restart it to load the current bridge',
    zh: '正在运行的 DSH 中的桥接插件无法完成该操作。请退出 DSH 后重试，或重启 DSH 以加载最新的桥接插件',
  },
  'dsh-changed': { en: 'DSH started or stopped meanwhile. Try again', zh: 'DSH 在此期间启动或退出了，请重试' },
  'registry-unreadable': {
    en: 'DSH’s workspace registry cannot be read. Health can repair it',
    zh: '无法读取 DSH 的工作区登记表，可在“健康检查”中修复',
    detail: 'cause',
  },
  'no-trash': { en: 'Sessions in a SQLite store have no trash', zh: 'SQLite 存储中的会话没有回收站' },
  'read-only-store': {
    en: 'This store has no safe way to delete. Archive it instead',
    zh: '这种存储无法安全删除，请改为归档',
  },
  'quit-dsh': {
    en: 'Sessions in a SQLite store can be deleted only while DSH is stopped',
    zh: 'SQLite 存储中的会话只能在 DSH 停止时删除',
  },
  'store-owns-archive': {
    en: 'This database keeps its own archive state. Change it in DSH',
    zh: '此数据库自行保存归档状态，请在 DSH 中修改',
  },
  'dsh-holds-file': {
    en: 'DSH keeps this file in memory and would overwrite the change. Quit DSH first',
    zh: 'DSH 把这个文件保存在内存中，会覆盖修改，请先退出 DSH',
  },
  'uses-database': {
    en: 'This home keeps its sessions in a database, where DSH would not see an imported log',
    zh: '此主目录把会话存放在数据库中，DSH 看不到导入的日志',
  },
  'not-importable': {
    en: 'Its log in the archive is too damaged for DSH',
    zh: '它的日志损坏过重，无法导入',
    optionalDetail: 'cause',
  },
  'archive-damaged': {
    en: 'One of its files in the archive is damaged or missing',
    zh: '它在压缩包中的某个文件已损坏或缺失',
    detail: 'cause',
  },
  'newer-format': { en: 'DSH cannot read the format of its log', zh: 'DSH 无法读取它的日志格式', detail: 'cause' },
  'unmapped-directory': {
    en: 'DSH refuses its directory, which is not a path on this system. Import it again, and say where that is here',
    zh: '它的目录不是本系统的路径，DSH 会拒绝打开。请重新导入，并指明该目录在本机的位置',
    detail: 'path',
  },
  cancelled: { en: 'The operation was cancelled before it was reached', zh: '操作在处理到它之前已取消' },
  'not-utf8': {
    en: 'Its log in the archive is not UTF-8 text. Save it as UTF-8 and pack it again',
    zh: '它在压缩包中的日志不是 UTF-8 文本，请另存为 UTF-8 后重新打包',
  },
  'dsh-would-refuse': { en: 'DSH would refuse to open its log', zh: 'DSH 会拒绝打开它的日志', detail: 'cause' },
  'store-unmounted': {
    en: 'The sessions folder is empty, so its disk may not be mounted. Mount it, or see Health',
    zh: '会话文件夹是空的，所在磁盘可能未挂载。请先挂载，或查看“健康检查”',
  },
  'config-unreadable': {
    en: 'DSH’s configuration cannot be read, so it is unknown where its data is',
    zh: '无法读取 DSH 的配置，因此不知道它的数据存放在哪里',
    detail: 'cause',
  },
  'schedules-unreadable': {
    en: 'DSH’s schedules cannot be read, so it is unknown which sessions they protect',
    zh: '无法读取 DSH 的定时任务，因此不知道哪些会话受其保护',
    detail: 'path',
  },
  'text-may-remain': {
    en: 'A damaged file may still hold its text',
    zh: '某个已损坏的文件中可能仍留有它的内容',
    detail: 'cause',
  },
  'file-edited': {
    en: 'The file was edited after the fix, and undoing it would lose that edit',
    zh: '文件在修复后又被修改过，撤销会丢失那些修改',
  },
  'path-taken': { en: 'Something else is in its place now', zh: '原来的位置已被占用', detail: 'path' },
  'protected-folder': {
    en: 'This folder is, holds or lies in one that must stay',
    zh: '这个文件夹是必须保留的目录，或与之互相包含',
    detail: 'path',
  },
  'folder-trashed': {
    en: 'The folder is in the system’s trash, but the project is still listed',
    zh: '文件夹已移到系统回收站，但项目仍在列表中',
    detail: 'cause',
  },
  'not-repairable': { en: 'It cannot be repaired', zh: '它无法修复', detail: 'cause' },
  'changed-since-repair': {
    en: 'DSH has opened it since the repair, and an undo would lose what DSH added to its log',
    zh: '修复之后 DSH 打开过它，撤销会丢失 DSH 新写入日志的内容',
  },
  'later-repair': {
    en: 'It was repaired again since. Undo that repair first',
    zh: '它之后又被修复过，请先撤销那次修复',
  },
  'migrated-since': {
    en: 'DSH has converted the repaired log to a newer format, and would ignore the original',
    zh: 'DSH 已把修复后的日志转换为较新的格式，不会再读取原件',
  },
  'original-damaged': {
    en: 'The kept original or its record is damaged',
    zh: '保留的原件或其记录已损坏',
    detail: 'path',
  },
  'not-movable': { en: 'It cannot be moved', zh: '它无法移动', detail: 'cause' },
  'moves-with-parent': {
    en: 'A subagent moves with its parent. Move the parent',
    zh: '子代理随父会话一起移动，请移动父会话',
  },
  'moved-since': { en: 'It was moved again since. Undo that move first', zh: '它之后又被移动过，请先撤销那次移动' },
  error: { en: 'It could not be done', zh: '操作未能完成', detail: 'cause' },
})
