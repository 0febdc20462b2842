/** The types of a message table. The params of an entry are derived from the `{placeholders}` in its templates. */
import type { PublicErrorCode } from './error-codes.ts'
// A message can be the param of another, so the types are recursive. The linter allows this one type-only cycle.
import type { CodedMessage } from './message.ts'

export type Language = 'en' | 'zh'

/** Every param name, with its type. A name has the same type in every message. */
interface ParamTypes {
  cause: CodedMessage
  codec: number
  column: string
  count: number
  directory: string
  /** The `code` of an error of the system or of a library. */
  errorCode: string
  eventType: string
  expected: string
  expectedVersion: number
  field: string | CodedMessage
  id: string
  ids: string[]
  limit: number
  line: number
  method: string
  name: string
  offset: number
  option: string
  otherTitle: string
  path: string
  paths: string[]
  phrase: string
  plugin: string
  port: number
  /** The reason code of the family member that is protected. */
  protection: string
  received: string
  release: string
  schema: CodedMessage
  seq: number
  /** English from the system, a library or DSH. The only param that a translation may omit. */
  text: string
  title: string
  version: number
}

export type ParamName = keyof ParamTypes
export type MessageParams = Partial<ParamTypes>

export interface MessageEntry extends Record<Language, string> {
  /** The API's `error.code` when this message is thrown. The default is `error`. */
  publicCode?: PublicErrorCode
  /** For a reason, an issue or a notice: the param that follows the sentence, and is the API's `detail`. */
  detail?: ParamName
  /** Like `detail`, for a param that may be absent. */
  optionalDetail?: ParamName
}

type Placeholders<Template> = Template extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholders<Rest>
  : never

export type RequiredNames<Entry> = Entry extends MessageEntry
  ? (Placeholders<Entry[Language]> | (Entry extends { detail: infer Name } ? Name : never)) & ParamName
  : never
type OptionalNames<Entry> = Entry extends { optionalDetail: infer Name extends ParamName } ? Name : never
type Params<Entry> = Pick<ParamTypes, RequiredNames<Entry>> & Pick<MessageParams, OptionalNames<Entry>>

export type ParamsArgument<Entry> = [RequiredNames<Entry> | OptionalNames<Entry>] extends [never]
  ? [params?: undefined]
  : [RequiredNames<Entry>] extends [never]
    ? [params?: Params<Entry>]
    : [params: Params<Entry>]

/** Placeholders that are not in `ParamTypes`, or that the translation lacks. */
type InvalidNames<Entry extends MessageEntry> =
  | Exclude<Placeholders<Entry[Language]>, ParamName>
  | Exclude<Placeholders<Entry['en']>, Placeholders<Entry['zh']> | 'text'>

type CheckedTable<Table extends Record<string, MessageEntry>> = {
  [Key in keyof Table]: [InvalidNames<Table[Key]>] extends [never]
    ? unknown
    : { invalidPlaceholder: InvalidNames<Table[Key]> }
}

export function defineMessages<const Table extends Record<string, MessageEntry>>(
  table: Table & CheckedTable<Table>,
): Table {
  return table
}
