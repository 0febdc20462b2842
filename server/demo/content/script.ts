/** Types and builders for the sample home's conversations. */
import type { Step, ToolUse, Turn } from '../log-builder.ts'

/** 0.1.0 refuses an unknown `type` that is not `ignorable`. 0.1.5 refuses every unknown `type` and key of `data`. */
interface PluginEvent {
  type: string
  data: object
  ignorable?: true
}

export interface SessionScript {
  /** For a subagent, its label. */
  title?: string
  /** Days since the first prompt. */
  ageDays: number
  turns: (Turn & { screenshot?: true; summaryBefore?: string; eventAfter?: PluginEvent })[]
  archived?: true
  pinned?: true
  /** Its project does not list it, as after a headless run. */
  unregistered?: true
  /** Appends a turn that reads a server log of about this compressed size. */
  kilobytes?: number
  truncated?: true
  /** Makes the session a subagent whose parent does not exist. */
  orphan?: true
  subagents?: SessionScript[]
  forks?: SessionScript[]
}

export interface SampleProject {
  /** Relative to the user's home. */
  directory: string
  /** The directory exists only under this name, so the project is missing until it is relinked. */
  renamedTo?: string
  unregistered?: true
  sessions: SessionScript[]
}

/** Returns a turn with one step for each of `steps`. A string is assistant text, and a `ToolUse` is a tool call. */
export function createTurn(prompt: string, ...steps: (string | ToolUse | Step)[]): Turn {
  const toStep = (step: string | ToolUse | Step): Step =>
    typeof step === 'string' ? { text: step } : 'name' in step ? { tools: [step] } : step
  return { prompt, steps: steps.map(toStep) }
}

export const createReasoningStep = (reasoning: string, ...tools: ToolUse[]): Step => ({ reasoning, tools })

export const createBashCall = (command: string, result: string): ToolUse => ({
  name: 'bash',
  args: { command },
  result,
})

export const createFailedCall = (tool: ToolUse): ToolUse => ({ ...tool, error: true })

export const createUnansweredCall = (tool: ToolUse): ToolUse => ({ ...tool, unanswered: true })

export const createReadCall = (path: string, result: string): ToolUse => ({
  name: 'read',
  args: { file_path: path },
  result,
})

export const createEditCall = (path: string, before: string, after: string): ToolUse => ({
  name: 'edit',
  args: { file_path: path, old_string: before, new_string: after },
  result: `Updated ${path}`,
})

export const createSubagentCall = (description: string, result: string): ToolUse => ({
  name: 'subagent',
  args: { description },
  result,
})

export const formatCodeBlock = (language: string, ...lines: string[]) =>
  ['```'.concat(language), ...lines, '```'].join('\n')

export const joinParagraphs = (...parts: string[]) => parts.join('\n\n')

export function createScript(
  title: string,
  ageDays: number,
  turns: SessionScript['turns'],
  overrides: Partial<SessionScript> = {},
): SessionScript {
  return { title, ageDays, turns, ...overrides }
}
