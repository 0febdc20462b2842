import { isDeepStrictEqual } from 'node:util'
import { BlockAssembler, expandAssistantStream } from 'dsh-llm-0.1.5'
import { asRecord } from '../../model/json.ts'
import { getData, getMessage, type RawEvent } from '../repair/rows.ts'

/**
 * Whether the `stream` of an assistant message or attempt is well formed and, for a message, empty or equal to it.
 * 0.1.5 checks this before it stores a migrated log, in a package that does not export the check.
 */
export function isStreamConsistent(event: RawEvent): boolean {
  const { stream, interrupted, usage } = getData({ event })
  const { content, source } = getMessage({ event })
  const assembler = new BlockAssembler()
  try {
    const chunks = expandAssistantStream(stream as never)
    for (const { chunk } of chunks) assembler.push(chunk)
    if (event.type === 'assistant/attempt' || !chunks.length) return true
    const blocks = interrupted === true ? assembler.interruptedBlocks() : assembler.blocks()
    return isDeepStrictEqual(
      [blocks, assembler.usage, assembler.replayState],
      [content, usage, asRecord(source).replayState],
    )
  } catch {
    return false
  }
}
