import { toSingleLine } from '../../../server/model/text.ts'

/** Names of the arguments that can summarize a tool call, in order of preference. */
const SUMMARY_ARGUMENT_NAMES = ['command', 'file_path', 'path', 'pattern', 'query', 'url', 'description', 'prompt']

/** Returns a tool call's arguments as display strings. If `json` is not an object, it becomes one unnamed value. */
export function parseToolArguments(json: string): [name: string, value: string][] {
  try {
    const parsed: unknown = JSON.parse(json)
    if (!parsed || typeof parsed !== 'object') return [['', json]]
    return Object.entries(parsed).map(([name, value]) => [
      name,
      typeof value === 'string' ? value : JSON.stringify(value, null, 2),
    ])
  } catch {
    // A model can emit invalid JSON, so a SyntaxError is expected: `json` is shown verbatim.
    return [['', json]]
  }
}

export function summarizeToolCall(json: string): string {
  const valuesByName = new Map(parseToolArguments(json))
  return toSingleLine(
    SUMMARY_ARGUMENT_NAMES.map((name) => valuesByName.get(name)).find(Boolean) ?? [...valuesByName.values()][0] ?? '',
    160,
  )
}
