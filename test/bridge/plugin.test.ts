/** Tests the plugin's menu items in a mock of the page of DSH 0.1.7 and later. */
import { readFileSync } from 'node:fs'
import { runInNewContext } from 'node:vm'
import { expect, test, vi } from 'vitest'

const MENU_SLOT = 'sidebar.workspaces.session.menu.item'

function renderPlugin({ port = 3180, language = 'en', primitives = { MenuItemButton: 'MenuItemButton' } } = {}) {
  const setState = vi.fn()
  const react = {
    createElement: (type, props, ...children) => ({ type, ...props, children }),
    useState: (initialState) => [initialState, setState],
    useEffect: (callback) => callback(),
  }
  const entries = []
  const dictionaries = {}
  const context = {
    effect: (callback) => callback(),
    locale: { register: (_name, translations) => Object.assign(dictionaries, translations) },
    slots: {
      inject: (_slot, callback) => callback(),
      register: (options, render) => entries.push({ ...options, render }),
    },
  }
  const loadModule = ({ factory }) => factory((name) => (name === 'react' ? react : primitives)).apply(context)
  const window = { open: vi.fn(), __ModuleLoader__: { load: loadModule } }
  const source = readFileSync(new URL('../../plugin/client.js', import.meta.url), 'utf8')
  runInNewContext(source, { window, fetch: async () => Response.json({ port }) })

  const setMenuOpen = vi.fn()
  const props = {
    sessionId: 'a b&c',
    useMenuOpenState: () => [true, setMenuOpen],
    t: (key) => dictionaries[language][key],
  }
  const renderedEntries = entries.map(({ name, render }) => ({ name, ...render(props) }))
  return {
    items: renderedEntries.filter(({ name }) => name === MENU_SLOT),
    open: window.open,
    setMenuOpen,
    setState,
    dictionaries,
  }
}

test('the items open the dsh-attic page on the session, or on its delete dialog', async () => {
  const { items, open, setMenuOpen } = renderPlugin()
  expect(items.map(({ children }) => children[0])).toEqual(['Show in Attic', 'Delete permanently…'])
  for (const item of items) await item.onSelect()
  expect(open.mock.calls.map(([url]) => url)).toEqual([
    'http://127.0.0.1:3180/?state=all&session=a%20b%26c',
    'http://127.0.0.1:3180/?state=all&session=a%20b%26c&do=delete',
  ])
  expect(setMenuOpen.mock.calls).toEqual([[false], [false]])
})

test('when dsh-attic is not running, an item opens the dialog instead, which stores the target URL', async () => {
  const { items, open, setState } = renderPlugin({ port: null })
  await items[0].onSelect()
  expect(open).not.toHaveBeenCalled()
  expect(setState).toHaveBeenCalledWith('/?state=all&session=a%20b%26c')
})

test('every label has a Chinese translation', () => {
  const { items, dictionaries } = renderPlugin({ language: 'zh' })
  expect(items[1].children).toEqual(['永久删除…'])
  expect(Object.keys(dictionaries.zh)).toEqual(Object.keys(dictionaries.en))
})

test('a release with no menu component gets no items', () => {
  expect(renderPlugin({ primitives: {} }).items).toEqual([])
})
