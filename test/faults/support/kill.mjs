/**
 * Preloaded into the built command. Sends it `KILL_WITH` after `KILL_AFTER` filesystem writes to paths that match
 * `KILL_ON`, counted from startup or from an apply request (`KILL_FROM`). With `IMAGE_DIRECTORY`, it instead copies
 * `IMAGE_SOURCE` to a numbered subdirectory after each such write.
 */
import { spawnSync } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'
import { join } from 'node:path'
import { isMainThread } from 'node:worker_threads'
import { setFilesystemHooks } from './intercept.mjs'

const { KILL_AFTER, KILL_FROM, KILL_ON = '', KILL_WITH = 'SIGKILL', IMAGE_SOURCE, IMAGE_DIRECTORY } = process.env
let writeCount = 0
/** These files are written at every startup, and their writes involve no session. */
const IGNORED_PATHS = /attic.(reserve|owner\.json|catalog\.sqlite.*)$/
const isCounted = (paths) => !IGNORED_PATHS.test(paths[0]) && paths.some((path) => new RegExp(KILL_ON).test(path))

/** Every thread of this process is stopped during the copy, so the image is what SIGKILL would leave on the disk. */
function captureImage(destination) {
  const script = 'kill -STOP $PPID; cp -RLp "$1" "$2"; status=$?; kill -CONT $PPID; exit $status'
  const { status } = spawnSync('sh', ['-c', script, 'sh', IMAGE_SOURCE, destination], { stdio: 'inherit' })
  // A thrown error would count as a failure of the intercepted call.
  if (status !== 0) process.exit(1)
}

function countWrite(name, args) {
  const paths = args.slice(0, name === 'writeFile' ? 1 : 2).map(String)
  if (!isCounted(paths)) return
  writeCount++
  if (IMAGE_DIRECTORY) captureImage(join(IMAGE_DIRECTORY, String(writeCount)))
  else if (writeCount === Number(KILL_AFTER)) process.kill(process.pid, KILL_WITH)
}
const installHook = () => setFilesystemHooks({ after: countWrite })

if (isMainThread && KILL_FROM === 'start') installHook()
else subscribe('http.server.request.start', ({ request }) => request.url.endsWith('/apply') && installHook())
