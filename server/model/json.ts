/** Type coercions for JSON that another program wrote. A value of the wrong type is treated as absent. */

export const asRecord = (value: unknown) => (value && typeof value === 'object' ? value : {}) as Record<string, unknown>

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const asString = (value: unknown) => (typeof value === 'string' ? value : undefined)

export const asCount = (value: unknown) =>
  typeof value === 'number' && value > 0 && value <= Number.MAX_SAFE_INTEGER ? value : 0

const MAX_TIMESTAMP_MS = 8.64e15

/** Undefined unless `value` is in the range of `Date`. */
export const asTimestamp = (value: unknown) =>
  typeof value === 'number' && Math.abs(value) <= MAX_TIMESTAMP_MS ? value : undefined

export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

/** Undefined if `json` is invalid or is not an object. The parser's error is dropped, since it quotes `json`. */
export function parseJsonObject(json: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(json)
    return value && typeof value === 'object' ? (value as Record<string, unknown>) : undefined
  } catch {
    return undefined
  }
}
