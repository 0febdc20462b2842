import { type CodedError, serializeFailure } from '../model/error.ts'

export const createErrorBody = ({ code, failure }: CodedError) => ({ error: { code, ...serializeFailure(failure) } })
