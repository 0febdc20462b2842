/**
 * `user` is a prompt and `assistant` an answer with text. `reasoning` is a model step that has only reasoning, and
 * `context` is content that DSH or a plugin injected.
 */
export type Role = 'user' | 'assistant' | 'reasoning' | 'tool' | 'context' | 'compaction'

export interface Attachment {
  type: 'image' | 'file'
  /** `sha256:<hex>` */
  id: string
  name?: string
  mediaType?: string
  bytes?: number
}

export interface ToolResult {
  text: string
  error: boolean
  attachments?: Attachment[]
}

/** One entry of a transcript. */
export interface Message {
  /** The position in the transcript, from 0. Appends never change it. */
  index: number
  role: Role
  time: number | null
  /** The visible text, without reasoning. For a tool call, its arguments as JSON text. */
  text: string
  reasoning?: string
  attachments?: Attachment[]
  /**
   * For `context`: the component that injected it. For `user`: the integration that sent it, absent for a typed
   * prompt.
   */
  source?: string
  /** For `tool`. The result is absent while the call runs, and if it never finished. */
  tool?: { name: string; callId: string; result?: ToolResult }
  /** Set if `truncateMessage` shortened a text: the entry's full length in characters. */
  clipped?: number
}

/** A prompt, in the reader's outline. */
export interface OutlineItem {
  index: number
  text: string
}

/** Half-open character ranges to highlight. */
export type HighlightRanges = [start: number, end: number][]

export const isConversationMessage = ({ role }: Pick<Message, 'role'>) => role === 'user' || role === 'assistant'

/** Maximum consecutive steps in a preview. Dozens of tool calls would otherwise push the answer off the screen. */
export const MAX_PREVIEW_STEPS = 4
