import { randomBytes } from 'node:crypto'
import { MINUTE_MS } from '../model/time.ts'

export const TICKET_TTL_MS = MINUTE_MS

/** Single-use secrets that expire after `TICKET_TTL_MS`, for URLs that cannot carry the token. */
export class TicketStore<T> {
  readonly #valuesByTicket = new Map<string, T>()

  issueTicket(value: T): string {
    const ticket = randomBytes(32).toString('base64url')
    this.#valuesByTicket.set(ticket, value)
    setTimeout(() => this.#valuesByTicket.delete(ticket), TICKET_TTL_MS).unref()
    return ticket
  }

  redeemTicket(ticket: string): T | undefined {
    const value = this.#valuesByTicket.get(ticket)
    this.#valuesByTicket.delete(ticket)
    return value
  }
}
