import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { except } from 'hono/combine'
import type { Application } from '../app/application.ts'
import { CodedError, createError, describeError, isDiskFull } from '../model/error.ts'
import type { SetupCommands } from '../model/status.ts'
import { DownloadRegistry } from './downloads.ts'
import { createErrorBody } from './error-body.ts'
import { type HttpEnv, requireLoopback, requireSameOrigin, requireToken, setSecurityHeaders } from './guard.ts'
import { REQUEST_LIMITS } from './input.ts'
import { createDownloadRoutes, createExportRoutes } from './routes/exports.ts'
import { createHealthRoutes } from './routes/health.ts'
import { createLoginRoutes } from './routes/login.ts'
import { createOriginalRoutes } from './routes/originals.ts'
import { createPageRoutes } from './routes/page.ts'
import { createPlanRoutes } from './routes/plans.ts'
import { createPolicyRoutes } from './routes/policies.ts'
import { createProjectRoutes } from './routes/projects.ts'
import { createReleaseRoutes } from './routes/release.ts'
import { createReportRoutes } from './routes/reports.ts'
import { createSessionRoutes } from './routes/sessions.ts'
import { createStatusRoutes } from './routes/status.ts'
import { createTransferRoutes } from './routes/transfer.ts'
import { createUndoRoutes } from './routes/undo.ts'

export interface AppOptions {
  token: string
  /** The directory of the built page. */
  pageDirectory: string
  commands: SetupCommands
}

const createApiRoutes = (application: Application, downloads: DownloadRegistry, commands: SetupCommands) =>
  new Hono()
    .route('/', createStatusRoutes(application))
    .use((_, next) => application.sessionCache.ready.then(next))
    .route('/', createSessionRoutes(application))
    .route('/', createPlanRoutes(application.operationRunner))
    .route('/', createReportRoutes(application))
    .route('/', createPolicyRoutes(application.policyRunner, commands))
    .route('/', createReleaseRoutes(application))
    .route('/', createProjectRoutes(application))
    .route('/', createHealthRoutes(application))
    .route('/', createOriginalRoutes(application))
    .route('/', createUndoRoutes(application))
    .route('/', createExportRoutes(application, downloads))
    .route('/', createTransferRoutes(application.operationRunner, application.home))

/** For Hono's typed client, at `/api`. */
export type Api = ReturnType<typeof createApiRoutes>

function throwBodyTooLarge(): never {
  throw createError('request.too-large', { limit: REQUEST_LIMITS.body / 2 ** 20 })
}

const sendError = (c: Context, error: CodedError) => c.json(createErrorBody(error), error.status)

export function createApp(application: Application, { token, pageDirectory, commands }: AppOptions) {
  const downloads = new DownloadRegistry()
  const { api, links } = createLoginRoutes(token)
  return new Hono<HttpEnv>()
    .use(setSecurityHeaders(), requireLoopback())
    .use('/api/*', requireSameOrigin(), requireToken(token))
    .on(
      ['POST', 'PUT'],
      '/api/*',
      except('/api/imports', bodyLimit({ maxSize: REQUEST_LIMITS.body, onError: throwBodyTooLarge })),
    )
    .route('/api/entrance', api)
    .route('/api', createApiRoutes(application, downloads, commands))
    .use('/download/*', requireSameOrigin())
    .route('/download', createDownloadRoutes(downloads))
    .route('/enter', links)
    .route('/', createPageRoutes(pageDirectory))
    .notFound((c) => sendError(c, createError('request.route-not-found', { method: c.req.method, path: c.req.path })))
    .onError((error, c) => {
      if (isDiskFull(error)) return sendError(c, createError('file.disk-full-response'))
      const codedError = new CodedError(describeError(error))
      if (codedError.code === 'error') console.error(error)
      return sendError(c, codedError)
    })
}
