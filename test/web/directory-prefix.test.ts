import { expect, test } from 'vitest'
import { findCommonParent, joinTypedPath } from '../../web/features/transfer/directory-prefix.ts'

test.each([
  [['/home/mei/code/a', '/home/mei/code/b', '/home/mei/docs', '/srv/x'], { path: '/home/mei', count: 3 }],
  [['C:\\Work\\a', 'c:/work/b', 'C:\\work\\c', 'D:\\work\\d'], { path: 'C:\\work', count: 3 }],
  [['C:\\a', 'C:\\b'], { path: 'C:', count: 2 }],
  [['\\\\nas\\share\\a', '\\\\nas\\share\\b'], { path: '\\\\nas\\share', count: 2 }],
  [['/Work/a', '/work/b'], undefined],
  [['/a\\b', '/a\\c'], undefined],
  [['/home/mei/a'], undefined],
])('the common parent of %j is %j', (directories, expected) => {
  expect(findCommonParent(directories)).toEqual(expected)
})

test.each([
  [' "~/my code/" ', '/', '~/my code/a/b'],
  ['/', '/', '/a/b'],
  ['D:\\', '\\', 'D:\\a\\b'],
])('the preview below %j uses the separator %j', (typedParent, separator, expected) => {
  expect(joinTypedPath(typedParent, ['a', 'b'], separator)).toBe(expected)
})
