/** Intercepts Node's filesystem writes. Plain JavaScript, so that Node can preload it. */
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

let hooks = {}

/** `before(name, args)` may throw to fail the call. `after(name, args)` runs after each call that changed something. */
export function setFilesystemHooks(newHooks = {}) {
  hooks = newHooks
}

function runAfterHook(name, args, result) {
  if (!(name === 'mkdir' && args[1]?.recursive && result === undefined)) hooks.after?.(name, args)
  return result
}

const wrapAsync =
  (name, original) =>
  async (...args) => {
    await hooks.before?.(name, args)
    return runAfterHook(name, args, await original(...args))
  }

const wrapSync =
  (name, original) =>
  (...args) => {
    hooks.before?.(name, args)
    return runAfterHook(name, args, original(...args))
  }

const wrapCallback =
  (name, original) =>
  (...args) => {
    const callback = args.pop()
    try {
      hooks.before?.(name, args)
    } catch (error) {
      return queueMicrotask(() => callback(error))
    }
    original(...args, (error, result) => callback(error, error ? undefined : runAfterHook(name, args, result)))
  }

// The wrappers are never removed, because `fs.promises.rm` caches the functions on first use.
for (const name of ['rename', 'unlink', 'rmdir', 'mkdir', 'writeFile', 'copyFile', 'link']) {
  fs.promises[name] = wrapAsync(name, fs.promises[name])
  fs[`${name}Sync`] = wrapSync(name, fs[`${name}Sync`])
  fs[name] = wrapCallback(name, fs[name])
}
// These two are native, and call none of the functions above.
fs.promises.cp = wrapAsync('cp', fs.promises.cp)
fs.rmSync = wrapSync('rm', fs.rmSync)
syncBuiltinESMExports()
