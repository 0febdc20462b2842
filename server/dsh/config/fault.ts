/** What the checks of DSH's configuration files report. No message quotes a value of the file, which may be a key. */
import type { ConfigFindingCode } from '../../model/health.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'

export interface LocatedCause {
  /** Starts at 1. */
  line: number
  cause: CodedMessage
}

export interface ConfigEdit {
  original: Buffer
  content: Buffer
  /** What the edit does, in words. */
  changes: CodedMessage[]
}

export interface ConfigFault {
  code: ConfigFindingCode
  file: string
  /** Absent if the fault is not in the file's content. */
  line?: number
  cause: CodedMessage
  /** The release starts regardless. */
  isTolerated?: boolean
  /** Absent if only the user can correct the content. */
  edit?: ConfigEdit
  /** `file` is a directory, and DSH starts once it is moved away. */
  canSetAside?: boolean
}

export const getLineNumber = (text: string, offset: number) => text.slice(0, offset).split(/\r\n|\r|\n/).length

export const createReadFault = (code: ConfigFindingCode, file: string, errorCode: string): ConfigFault =>
  errorCode === 'EISDIR'
    ? { code, file, cause: createMessage('config.directory'), canSetAside: code !== 'credentials-invalid' }
    : { code, file, cause: createMessage('config.unreadable', { errorCode }) }

/** Locates the first NUL, which UTF-16 text and the zero-filled blocks that a crash leaves both contain. */
export function findEncodingFault(text: string): LocatedCause | undefined {
  if (!text.includes('\0')) return undefined
  const line = getLineNumber(text, text.indexOf('\0'))
  return { line, cause: createMessage('config.nul-bytes', { line }) }
}

/** Returns `bytes` as UTF-8 if they are UTF-16 text, which Windows PowerShell writes by default. */
export function transcodeUtf16(bytes: Buffer): Buffer | undefined {
  const prefix = bytes.toString('latin1', 0, 4).replaceAll('\0', '\u0100')
  const isLittleEndian = /^(\xFF\xFE|[^\u0100]\u0100[^\u0100]\u0100)/.test(prefix)
  if (!isLittleEndian && !/^(\xFE\xFF|\u0100[^\u0100]\u0100[^\u0100])/.test(prefix)) return undefined
  return Buffer.from(new TextDecoder(isLittleEndian ? 'utf-16le' : 'utf-16be').decode(bytes))
}
