import { isRequestFailure } from '../../api/request-failure.ts'
import { isUnreachable } from '../../api/server-events.ts'

const RETRY_DELAY_MS = 1000

/**
 * Calls `sendRequest` again after a network error, unless the server is down: a browser may drop a request that stays
 * unanswered for minutes. The request must be idempotent.
 */
export async function sendLongRequest<Body>(sendRequest: () => Promise<Body>): Promise<Body> {
  try {
    return await sendRequest()
  } catch (error) {
    if (!isRequestFailure(error)) throw error
    await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS))
    if (isUnreachable()) throw error
    return sendLongRequest(sendRequest)
  }
}
