/** Lucide's icons as components. Its Solid package has 18,000 files, which take a third of the install time. */
import * as lucide from 'lucide'
import type { Component } from 'solid-js'

export type Icon = Component<{ size: number }>

const createIcon =
  (node: lucide.IconNode): Icon =>
  (props) =>
    lucide.createElement(node, { width: props.size, height: props.size, 'aria-hidden': 'true' })

export const Archive = createIcon(lucide.Archive)
export const ArchiveRestore = createIcon(lucide.ArchiveArrowUp)
export const ArrowDown = createIcon(lucide.ArrowDownWideNarrow)
export const ArrowLeft = createIcon(lucide.ArrowLeft)
export const ArrowUp = createIcon(lucide.ArrowUpNarrowWide)
export const BookOpen = createIcon(lucide.BookOpen)
export const ChartPie = createIcon(lucide.ChartPie)
export const Check = createIcon(lucide.Check)
export const ChevronDown = createIcon(lucide.ChevronDown)
export const ChevronRight = createIcon(lucide.ChevronRight)
export const CircleAlert = createIcon(lucide.CircleExclamationPoint)
export const CircleArrowUp = createIcon(lucide.CircleArrowUp)
export const CircleCheck = createIcon(lucide.CircleCheck)
export const CircleDashed = createIcon(lucide.CircleDashed)
export const CircleX = createIcon(lucide.CircleX)
export const Copy = createIcon(lucide.Copy)
export const DatabaseBackup = createIcon(lucide.DatabaseBackup)
export const FileQuestion = createIcon(lucide.FileQuestionMark)
export const FileUp = createIcon(lucide.FileUp)
export const FolderOpen = createIcon(lucide.FolderOpen)
export const HeartPulse = createIcon(lucide.HeartPulse)
export const History = createIcon(lucide.RotateCcwClock)
export const Import = createIcon(lucide.Import)
export const Inbox = createIcon(lucide.Inbox)
export const KeyRound = createIcon(lucide.KeyRound)
export const Layers = createIcon(lucide.Layers)
export const Link = createIcon(lucide.Link)
export const Menu = createIcon(lucide.Menu)
export const MessageSquareText = createIcon(lucide.MessageSquareText)
export const MessagesSquare = createIcon(lucide.MessagesSquare)
export const Paperclip = createIcon(lucide.Paperclip)
export const Search = createIcon(lucide.Search)
export const SearchX = createIcon(lucide.SearchX)
export const Settings = createIcon(lucide.Settings)
export const Trash = createIcon(lucide.Trash)
export const TriangleAlert = createIcon(lucide.TriangleExclamationPoint)
export const Undo = createIcon(lucide.Undo2)
export const Wrench = createIcon(lucide.Wrench)
export const X = createIcon(lucide.X)
