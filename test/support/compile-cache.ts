import { join } from 'node:path'

/** Global setup of both test runners: workers, servers and DSH share V8's bytecode instead of each compiling it. */
export default function enableCompileCache() {
  process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, '../../.cache/compile')
}
