import { getSegmentsAfter } from '../../../server/model/directory-map.ts'

/** Returns the parent directory that has the most of `directories` below it, and of those the deepest. It has at least two. */
export function findCommonParent(directories: string[]): { path: string; count: number } | undefined {
  const parents = new Map<string, { path: string; count: number }>()
  for (const directory of directories) {
    for (const { index } of directory.matchAll(/(?<=[^\\/])[\\/]/g)) {
      const path = directory.slice(0, index)
      if (!getSegmentsAfter(path, directory)?.length) continue
      // Windows ignores case, and accepts both separators.
      const key = directory.startsWith('/') ? path : path.toLowerCase().replaceAll('/', '\\')
      parents.set(key, { path, count: (parents.get(key)?.count ?? 0) + 1 })
    }
  }
  const [best] = [...parents.values()].sort((a, b) => b.count - a.count || b.path.length - a.path.length)
  return best && best.count > 1 ? best : undefined
}

/** For display: `typedParent` without its quotes and trailing separator, followed by `segments`. */
export function joinTypedPath(typedParent: string, segments: string[], separator: string): string {
  const parent = typedParent.trim().replace(/^["'“‘](.*)["'”’]$/, '$1')
  return [parent.replace(/[\\/]+$/, ''), ...segments].join(separator)
}
