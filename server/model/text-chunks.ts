/** Splits text into chunks. A message can be 64 MiB long, which is too much for one regular expression match. */

const CHUNK_LENGTH = 32 * 1024
/** Longer than any query, so that every match is entirely within one chunk. */
const OVERLAP_LENGTH = 1024
/** Maximum distance that a boundary moves back to avoid splitting a word. */
const MAX_WORD_LENGTH = 256
const SPACED_WORD_PATTERN = /[\p{L}\p{N}\p{M}\p{Cs}]/u
const UNSPACED_PATTERN = /[\u3041-\u30ff\u3400-\u9fff]/
const LOW_SURROGATE_PATTERN = /[\udc00-\udfff]/

/** Returns the nearest word boundary at or before `offset`, or failing that, the nearest code point boundary. */
function findBoundary(text: string, offset: number): number {
  for (let index = offset; index > offset - MAX_WORD_LENGTH; index--) {
    const codeUnit = text.charAt(index)
    if (UNSPACED_PATTERN.test(codeUnit) || !SPACED_WORD_PATTERN.test(codeUnit)) return index
  }
  return LOW_SURROGATE_PATTERN.test(text.charAt(offset)) ? offset - 1 : offset
}

/** Yields overlapping chunks of at most `CHUNK_LENGTH` that cover `text`, each with its offset. */
export function* splitText(text: string): Generator<{ chunk: string; offset: number }> {
  let offset = 0
  while (text.length - offset > CHUNK_LENGTH) {
    const end = findBoundary(text, offset + CHUNK_LENGTH)
    yield { chunk: text.slice(offset, end), offset }
    offset = findBoundary(text, end - OVERLAP_LENGTH)
  }
  if (text) yield { chunk: text.slice(offset), offset }
}
