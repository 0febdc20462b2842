/** Locates a JSON syntax error. `JSON.parse` gives a position only in its message, and not for every error. */

const TOKEN_PATTERN =
  /[ \t\r\n]*([[\]{}:,]|"(?:[ !#-[\]-\uFFFF]|\\["\\/bfnrt]|\\u[\dA-Fa-f]{4})*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null)/gy

/** Returns the offset of the first token with which `text` cannot continue, or that of its end. */
export function findJsonErrorOffset(text: string): number {
  const closers: string[] = []
  let expected: 'value' | 'key' | 'colon' | 'separator' = 'value'
  let previousToken = ''
  let offset = 0
  for (const [match, token = ''] of text.matchAll(TOKEN_PATTERN)) {
    if (token === closers.at(-1) && (expected === 'separator' || previousToken === '[' || previousToken === '{')) {
      closers.pop()
      expected = 'separator'
    } else if (expected === 'value' && !']}:,'.includes(token)) {
      if (token === '[' || token === '{') closers.push(token === '[' ? ']' : '}')
      expected = token === '[' ? 'value' : token === '{' ? 'key' : 'separator'
    } else if (expected === 'key' && token.startsWith('"')) expected = 'colon'
    else if (expected === 'colon' && token === ':') expected = 'value'
    else if (expected === 'separator' && token === ',' && closers.length)
      expected = closers.at(-1) === ']' ? 'value' : 'key'
    else break
    previousToken = token
    offset += match.length
  }
  return offset + Math.max(0, text.slice(offset).search(/[^ \t\r\n]/))
}
