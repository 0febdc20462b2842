/** `token`: the bearer token of the API. */
import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import type { Home } from '../dsh/home.ts'
import { writeFileAtomically } from '../filesystem/durable-write.ts'
import { readText } from '../filesystem/read.ts'

const getTokenPath = (home: Home) => join(home.attic, 'token')

export const readToken = (home: Home) => readText(getTokenPath(home))?.trim()

export async function ensureToken(home: Home): Promise<string> {
  const stored = readToken(home)
  if (stored && /^[\w-]{32,}$/.test(stored)) return stored
  const token = randomBytes(32).toString('base64url')
  // The server must start on a full disk. The token is then valid for this process only.
  await writeFileAtomically(getTokenPath(home), token).catch(() => {})
  return token
}
