/** Login by single-use ticket. The URL passed to the browser is visible in the process list, so it omits the token. */
import { Hono } from 'hono'
import { TicketStore } from '../tickets.ts'

export function createLoginRoutes(token: string) {
  const tickets = new TicketStore<string>()
  return {
    api: new Hono().post('/', (c) => c.json({ url: `/enter/${tickets.issueTicket(`/#token=${token}`)}` })),
    // An invalid ticket redirects to the page, since the browser may have stored the token already.
    links: new Hono().get('/:ticket', (c) => c.redirect(tickets.redeemTicket(c.req.param('ticket')) ?? '/')),
  }
}
