/** Creates a client for the HTTP API. `request` is the transport: in-process, or `fetch`. */
export function createApiClient(request: (path: string, init?: object) => Promise<Response>) {
  /** Returns the parsed response body. Rejects with the API's error fields and the HTTP `status`. */
  async function sendJson(method: string, path: string, body?: unknown) {
    const response = await request(`/api${path}`, { method, body: Buffer.isBuffer(body) ? body : JSON.stringify(body) })
    const responseBody = await response.json()
    if (!response.ok)
      throw Object.assign(new Error(responseBody.error.message), responseBody.error, { status: response.status })
    return responseBody
  }
  const get = (path: string, query = {}) => sendJson('GET', `${path}?${new URLSearchParams(query)}`)
  const post = (path: string, body = {}) => sendJson('POST', path, body)
  const listSessions = async (query = {}) => (await get('/sessions', { limit: 1000, ...query })).items
  const createPlan = (action: string, ids: string[], options = {}) => post('/plans', { action, ids, ...options })
  /** Returns each session's reason code, or its outcome (`done`) if it has none, by id. */
  async function applyPlan({ id, confirm }) {
    const { results } = await post(`/plans/${id}/apply`, { confirm })
    return Object.fromEntries(results.map((result) => [result.id, result.code ?? result.outcome]))
  }
  return {
    request,
    sendJson,
    get,
    post,
    listSessions,
    createPlan,
    applyPlan,
    listIds: async (query = {}) => (await listSessions(query)).map(({ id }) => id).sort(),
    findRow: async (id: string, query = {}) => (await listSessions(query)).find((row) => row.id === id),
    runAction: async (action: string, ids: string[], options = {}) => applyPlan(await createPlan(action, ids, options)),
    searchSessions: async (q: string, query = {}) => (await get('/search', { q, ...query })).items,
    async downloadExport(ids: string[], format: string) {
      const response = await request((await post('/exports', { ids, format })).url)
      return Buffer.from(await response.arrayBuffer())
    },
  }
}
