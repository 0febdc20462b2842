/** Request validation. Invalid input gets a 400 response that names the field. */
import type { MiddlewareHandler } from 'hono'
import { z } from 'zod'
import { createError } from '../model/error.ts'
import { KIND_FILTERS, SORT_KEYS, STATE_FILTERS } from '../model/query.ts'
import { describeSchemaIssue } from '../model/schema-issue.ts'

export const REQUEST_LIMITS = { body: 16 * 1024 * 1024, page: 1000, query: 500 }

export function parseInput<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value, { reportInput: true })
  if (!error) return data
  const [issue] = error.issues as [z.core.$ZodIssue]
  throw createError('request.invalid-field', { cause: describeSchemaIssue(issue, 'schema.request-root') })
}

/** Parses the body as JSON regardless of `Content-Type`, which scripts often omit. */
export const validateJson =
  <T extends z.ZodType>(
    schema: T,
  ): MiddlewareHandler<object, string, { in: { json: z.input<T> }; out: { json: z.output<T> } }> =>
  async (c, next) => {
    const text = await c.req.text()
    let body: unknown
    try {
      body = JSON.parse(text.trim() || '{}')
    } catch {
      throw createError('request.invalid-json')
    }
    c.req.addValidatedData('json', parseInput(schema, body) as object)
    await next()
  }

/** Treats an empty parameter, as in `?state=&q=`, as absent. */
export const validateQuery =
  <T extends z.ZodType>(
    schema: T,
  ): MiddlewareHandler<
    object,
    string,
    { in: { query?: Record<string, string | string[] | undefined> }; out: { query: z.output<T> } }
  > =>
  (c, next) => {
    const values = Object.entries(c.req.queries()).flatMap(([name, occurrences = []]) =>
      occurrences[0] ? [[name, occurrences.length > 1 ? occurrences : occurrences[0]]] : [],
    )
    c.req.addValidatedData('query', parseInput(schema, Object.fromEntries(values)) as object)
    return next()
  }

export const booleanParamSchema = z.stringbool().optional()
export const nonNegativeIntSchema = z.coerce.number().int().min(0)
const stringListParamSchema = z.union([z.array(z.string()), z.string().transform((value) => [value])]).optional()

export const createPaginationShape = (limit: number) => ({
  offset: nonNegativeIntSchema.default(0),
  limit: nonNegativeIntSchema.max(REQUEST_LIMITS.page).default(limit),
})

export const filterShape = {
  state: z.enum(STATE_FILTERS).default('all').describe('all is active and archived'),
  q: z.string().max(REQUEST_LIMITS.query).optional().describe('Part of a title or an id'),
  project: z.string().optional().describe('A project id, or "unregistered"'),
  kind: z
    .enum(KIND_FILTERS)
    .optional()
    .describe('session is anything but a subagent; orphan is a subagent whose parent is gone'),
  idle: nonNegativeIntSchema.optional().describe('Idle for at least this many days'),
  idleUnder: nonNegativeIntSchema.optional().describe('Idle for fewer than this many days'),
  archivedFor: nonNegativeIntSchema.optional().describe('Archived for at least this many days'),
  size: nonNegativeIntSchema.optional().describe('At least this many bytes, with subagents'),
}

export const sortShape = { sort: z.enum(SORT_KEYS).default('activity'), order: z.enum(['asc', 'desc']).optional() }

export const listQuerySchema = z.object({
  ...filterShape,
  ...sortShape,
  problems: booleanParamSchema,
  text: booleanParamSchema,
  group: booleanParamSchema,
  fold: booleanParamSchema,
  expand: stringListParamSchema,
  collapse: stringListParamSchema,
})
