/** `{code, params}`: the one shape of every error, skip reason, issue and notice. */
import { BRIDGE_MESSAGES } from './tables/bridge.ts'
import { CATALOG_MESSAGES } from './tables/catalog.ts'
import { CONFIG_MESSAGES } from './tables/config.ts'
import { DATABASE_MESSAGES } from './tables/database.ts'
import { DIAGNOSIS_MESSAGES } from './tables/diagnosis.ts'
import { DIRECTORY_MESSAGES } from './tables/directory.ts'
import { EXPORT_MESSAGES } from './tables/export.ts'
import { FAULT_MESSAGES } from './tables/fault.ts'
import { FILE_MESSAGES } from './tables/file.ts'
import { HEADER_MESSAGES } from './tables/header.ts'
import { IMPORT_MESSAGES } from './tables/import.ts'
import { ISSUES } from './tables/issues.ts'
import { LOG_MESSAGES } from './tables/log.ts'
import { MOVE_MESSAGES } from './tables/move.ts'
import { NOTICES } from './tables/notices.ts'
import { OPERATION_MESSAGES } from './tables/operation.ts'
import { REASONS } from './tables/reasons.ts'
import { REGISTRY_MESSAGES } from './tables/registry.ts'
import { REPAIR_MESSAGES } from './tables/repair.ts'
import { REPLACEMENT_MESSAGES } from './tables/replacement.ts'
import { REQUEST_MESSAGES } from './tables/request.ts'
import { SCHEMA_MESSAGES } from './tables/schema.ts'
import { STARTUP_MESSAGES } from './tables/startup.ts'
import { SYSTEM_MESSAGES } from './tables/system.ts'
import { VERBATIM_MESSAGES } from './tables/verbatim.ts'
import type { MessageEntry, MessageParams, ParamsArgument } from './template.ts'

const TABLES = {
  bridge: BRIDGE_MESSAGES,
  catalog: CATALOG_MESSAGES,
  config: CONFIG_MESSAGES,
  database: DATABASE_MESSAGES,
  diagnosis: DIAGNOSIS_MESSAGES,
  directory: DIRECTORY_MESSAGES,
  export: EXPORT_MESSAGES,
  fault: FAULT_MESSAGES,
  file: FILE_MESSAGES,
  header: HEADER_MESSAGES,
  import: IMPORT_MESSAGES,
  issue: ISSUES,
  log: LOG_MESSAGES,
  move: MOVE_MESSAGES,
  notice: NOTICES,
  operation: OPERATION_MESSAGES,
  reason: REASONS,
  registry: REGISTRY_MESSAGES,
  repair: REPAIR_MESSAGES,
  replacement: REPLACEMENT_MESSAGES,
  request: REQUEST_MESSAGES,
  schema: SCHEMA_MESSAGES,
  startup: STARTUP_MESSAGES,
  system: SYSTEM_MESSAGES,
  verbatim: VERBATIM_MESSAGES,
}
type Tables = typeof TABLES

/** `<table>.<key>`, such as `header.empty-id`. */
export type MessageCode = { [Name in keyof Tables]: `${Name}.${keyof Tables[Name] & string}` }[keyof Tables]

/** Plain JSON, so it can be stored and sent between threads. `createMessage` checks `params` against `code`. */
export interface CodedMessage {
  code: MessageCode
  params?: MessageParams
}

/** The arguments that follow `Code`: its params, if it has any. */
export type MessageArguments<Code extends MessageCode> = ParamsArgument<
  Code extends `${infer Name extends keyof Tables}.${infer Key}` ? Tables[Name][Key & keyof Tables[Name]] : never
>

/** Keyed by `MessageCode`. */
export const MESSAGE_ENTRIES: ReadonlyMap<string, MessageEntry> = new Map(
  Object.entries(TABLES).flatMap(([name, table]) =>
    Object.entries<MessageEntry>(table).map(([key, entry]) => [`${name}.${key}`, entry] as const),
  ),
)

export function createMessage<Code extends MessageCode>(code: Code, ...[params]: MessageArguments<Code>): CodedMessage {
  return params ? { code, params } : { code }
}
