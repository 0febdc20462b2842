/** The DSH fixtures, with the built server on the same home. */
import { type Server, startServer } from '../../test/support/server.ts'
import { test as base } from './dsh-fixtures.ts'

export const test = base.extend<{ startAtticServer: () => Promise<Server> }>({
  startAtticServer: async ({ home }, use) => {
    const servers: Server[] = []
    await use(async () => {
      const env = { HOME: home.createDirectory('user'), XDG_DATA_HOME: home.createDirectory('data') }
      const server = await startServer(['--home', home.home.root], { env })
      servers.push(server)
      await server.get('/ready')
      return server
    })
    await Promise.all(servers.map((server) => server.kill()))
  },
})
