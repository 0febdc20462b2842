/** Checks `.credentials.yaml`. Only a line number and a fixed message leave this module: no key, value or length. */
import { z } from 'zod'
import type { DshRelease } from '../../model/diagnosis.ts'
import { createMessage } from '../../model/messages/message.ts'
import { type ConfigFault, createReadFault } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { findLine, parseMapping } from './yaml-mapping.ts'

const CODE = 'credentials-invalid'
const GROUP_AND_OTHER_BITS = 0o077

const secretSchema = z.string().min(1)
/** The whole file in 0.1.0. Later releases migrate it. */
const flatSchema = z.record(z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/), secretSchema)
const recordSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('api-key'), key: secretSchema.optional(), env: flatSchema.optional() }),
  z.strictObject({ kind: z.literal('grant'), payload: z.json() }),
])
const versionedSchema = z.strictObject({
  version: z.literal(1),
  refs: flatSchema.nullish(),
  records: z.record(z.string(), recordSchema).nullish(),
})
/** The newest releases may have added versions, keys and kinds of record. */
const newestSchema = z.object({ version: z.int().min(1), refs: flatSchema.nullish() })

interface Reader {
  release: DshRelease
  /** The DSH in use is exactly 0.1.0, which knows only `flatSchema`. */
  isFirstRelease: boolean
}

function checkContent(bytes: Buffer, file: string, { release, isFirstRelease }: Reader): ConfigFault | undefined {
  const text = bytes.toString()
  const result = parseMapping(text)
  if (!('mapping' in result)) return { code: CODE, file, ...result }
  const { document, mapping } = result
  const isVersioned = 'version' in mapping
  if (isFirstRelease && isVersioned && versionedSchema.safeParse(mapping).success)
    return {
      code: CODE,
      file,
      line: findLine(text, document, ['version']),
      cause: createMessage('config.newer-credentials'),
    }
  const schema = !isVersioned || isFirstRelease ? flatSchema : release === '0.2.0' ? newestSchema : versionedSchema
  const [issue] = schema.safeParse({ ...mapping }).error?.issues ?? []
  if (!issue) return undefined
  const line = findLine(
    text,
    document,
    issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path,
  )
  return { code: CODE, file, line, cause: createMessage('config.invalid-credential', { line }) }
}

export function checkCredentials(files: FileTracker, file: string, reader: Reader): ConfigFault | undefined {
  const content = files.readFile(file)
  if (!content) return undefined
  if ('errorCode' in content) return createReadFault(CODE, file, content.errorCode)
  const isShared = process.platform !== 'win32' && ((files.statPath(file)?.mode ?? 0) & GROUP_AND_OTHER_BITS) !== 0
  return (
    checkContent(content.bytes, file, reader) ??
    (isShared ? { code: CODE, file, cause: createMessage('config.not-private') } : undefined)
  )
}
