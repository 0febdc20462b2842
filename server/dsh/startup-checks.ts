/** Detects the faults in logs and storage files that prevent DSH from starting. Does not cover the registry. */
import { existsSync } from 'node:fs'
import { z } from 'zod'
import type { Issue, IssueCode } from '../model/issue.ts'
import { type CodedMessage, createMessage, type MessageCode } from '../model/messages/message.ts'
import { describeSchemaIssue } from '../model/schema-issue.ts'
import { readJson } from './metadata/storage-files.ts'
import type { HeaderResult, SessionStat } from './stores/store.ts'

const ALWAYS_FATAL_CODES: IssueCode[] = ['wrong-encoding', 'crowded-header']
/** DSH checks locations and ids only for the logs whose header it accepts. */
const FATAL_IF_LISTED_CODES: IssueCode[] = ['duplicate', 'misplaced', 'version-mismatch']
/** The header errors that make DSH's session listing throw. DSH skips a log with any other header error. */
const FATAL_CAUSES: MessageCode[] = [
  'header.not-zstd',
  'header.damaged-frame',
  'header.incomplete-line',
  'header.empty-id',
  'header.invalid-cwd',
  'header.retired-field',
  'system.EACCES',
  'system.EPERM',
  'system.EIO',
  'system.ELOOP',
]

export const isListedByDsh = ({ header, issues }: Omit<HeaderResult, 'id'>) =>
  header !== null && !issues.some(({ code }) => code === 'invalid-header')

/** Whether the issue makes DSH's session listing throw. `isListed` is false for a log that DSH skips. */
export function blocksDshStartup(
  { code, params }: Issue,
  { file }: Pick<SessionStat, 'file'>,
  isListed = true,
): boolean {
  if (file === undefined) return false
  if (code === 'unreadable' || code === 'invalid-header')
    return FATAL_CAUSES.some((fatalCode) => fatalCode === params?.cause?.code)
  return ALWAYS_FATAL_CODES.includes(code) || (isListed && FATAL_IF_LISTED_CODES.includes(code))
}

const countSchema = z.int().min(0)
const identitySchema = z.object({ createdAt: countSchema, cwd: z.string().optional() })
const createStorageFileSchema = (name: string, version: number, recordSchema: z.ZodType) =>
  z.object({
    unit: z.object({ name: z.literal(name), version: z.literal(version) }),
    tables: z.object({ sessions: z.record(z.string(), recordSchema).optional() }),
  })

const cacheRowSchema = z.object({
  ver: countSchema,
  seq: z.int().min(-1),
  val: z.unknown().refine((val) => val !== undefined),
})
const feedbackItemSchema = z.object({
  messageId: z.string().min(1),
  rating: z.enum(['positive', 'negative']),
  note: z.string().trim().min(1).optional(),
  version: z.uuid(),
  createdAt: countSchema,
  updatedAt: countSchema,
})

/** Schemas of the files in `storages/` that DSH 0.1.0 and 0.1.1 validate in full at startup. */
const STORAGE_FILE_SCHEMAS = {
  cache: createStorageFileSchema(
    'session_projcache',
    3,
    z.object({ identity: identitySchema, rows: z.record(z.string(), cacheRowSchema) }),
  ),
  feedback: createStorageFileSchema(
    'message_feedback',
    0,
    z.object({ session: identitySchema, items: z.array(feedbackItemSchema) }),
  ),
}

/**
 * Returns the reason that DSH would reject the file at `path`, or undefined if it is valid or absent. The message never
 * quotes the file, which contains conversation text.
 */
export function validateStorageFile(name: keyof typeof STORAGE_FILE_SCHEMAS, path: string): CodedMessage | undefined {
  if (!existsSync(path)) return undefined
  const document = readJson(path)
  if (document === undefined) return createMessage('file.invalid-json')
  const [firstIssue] = STORAGE_FILE_SCHEMAS[name].safeParse(document, { reportInput: true }).error?.issues ?? []
  return firstIssue && describeSchemaIssue(firstIssue)
}
