/** Searches bytes for any of many session ids, in time that does not grow with the number of ids. */
import { encodeSessionId } from '../layout.ts'

/** The suffix of the ids that DSH generates. Such an id is never a substring of another, so it needs no delimiter. */
const RANDOM_SUFFIX = /([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32})$/
/** The number of hexadecimal digits in a 32-bit key. */
const KEY_DIGIT_COUNT = 8
/** Maps a byte to its value as a lower-case hexadecimal digit, or to -1. */
const DIGIT_VALUES = Int8Array.from({ length: 256 }, (_, byte) => '0123456789abcdef'.indexOf(String.fromCharCode(byte)))
/** Matches a position that does not follow a letter or digit, unless that character ends a JSON or URL escape. */
const START_DELIMITER = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt]|\\u[\dA-Fa-f]{4}|%[\dA-Fa-f]{2})`
const MAX_DELIMITER_BYTES = 6

/** Returns `id` as encoded in plain text, JSON, a URL and a file name, with one character per UTF-8 byte. */
function listEncodedForms(id: string): string[] {
  const encodedIds = new Set([
    id,
    JSON.stringify(id).slice(1, -1),
    encodeURIComponent(id.toWellFormed()),
    encodeSessionId(id),
  ])
  return [...encodedIds].map((encodedId) => Buffer.from(encodedId).toString('latin1'))
}

export class IdMatcher {
  /** The encoded ids that match `RANDOM_SUFFIX`, keyed by the value of their last `KEY_DIGIT_COUNT` digits. */
  readonly #randomIds: Map<number, string[]>
  readonly #delimitedIdPattern: RegExp | undefined
  /** The overlap of consecutive windows, so that one of them contains a whole id with both delimiters. */
  readonly #overlapBytes: number

  constructor(ids: string[]) {
    const encodedIds = ids.filter(Boolean).flatMap(listEncodedForms)
    const { random = [], delimited } = Object.groupBy(encodedIds, (id) =>
      RANDOM_SUFFIX.test(id) ? 'random' : 'delimited',
    )
    this.#randomIds = Map.groupBy(random, (id) => Number.parseInt(id.slice(-KEY_DIGIT_COUNT), 16) | 0)
    this.#delimitedIdPattern =
      delimited && new RegExp(`${START_DELIMITER}(?:${delimited.map(RegExp.escape).join('|')})(?=[^A-Za-z\\d])`, 'g')
    this.#overlapBytes =
      encodedIds.reduce((maxLength, { length }) => Math.max(maxLength, length), 0) + MAX_DELIMITER_BYTES
  }

  matchesText(text: string): boolean {
    return this.#matchesWindow(Buffer.from(`${text}\n`), 0)
  }

  /** Keeps only one chunk in memory, and stops reading at the first match. */
  async matchesStream(chunks: AsyncIterable<Buffer>): Promise<boolean> {
    let tail = Buffer.alloc(0)
    let startIndex = 0
    for await (const chunk of chunks) {
      const window = Buffer.concat([tail, chunk])
      if (this.#matchesWindow(window, startIndex)) return true
      tail = window.subarray(-this.#overlapBytes)
      if (tail.length < window.length) startIndex = MAX_DELIMITER_BYTES
    }
    return this.#matchesWindow(Buffer.concat([tail, Buffer.from('\n')]), startIndex)
  }

  /** The bytes before `startIndex` were searched with the previous window, and serve only as a delimiter. */
  #matchesWindow(window: Buffer, startIndex: number): boolean {
    if (this.#containsRandomId(window)) return true
    if (!this.#delimitedIdPattern) return false
    this.#delimitedIdPattern.lastIndex = startIndex
    return this.#delimitedIdPattern.test(window.toString('latin1'))
  }

  #containsRandomId(window: Buffer): boolean {
    let key = 0
    let digitCount = 0
    for (let endIndex = 1; endIndex <= window.length; endIndex++) {
      const digit = DIGIT_VALUES[window[endIndex - 1] as number] as number
      digitCount = digit < 0 ? 0 : digitCount + 1
      key = (key << 4) | (digit & 0xf)
      if (digitCount < KEY_DIGIT_COUNT) continue
      for (const id of this.#randomIds.get(key) ?? [])
        if (window.toString('latin1', endIndex - id.length, endIndex) === id) return true
    }
    return false
  }
}
