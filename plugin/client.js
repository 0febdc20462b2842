/** Runs in DSH's page. Adds a sidebar button and, if DSH has the slot, two items to each session's menu. */
window.__ModuleLoader__.load({
  id: 'dsh-attic-plugin',
  factory(require) {
    const { createElement: h, Fragment, useEffect, useState } = require('react')
    const { Button, MenuItemButton, Modal } = require('@deepseek-ai/dsh-client-ui-primitives')

    const PLUGIN_NAME = 'dsh-attic'
    const en = {
      entry: 'Attic',
      show: 'Show in Attic',
      delete: 'Delete permanently…',
      stopped: 'Attic is not running',
      start: 'Start it in a terminal, then try again.',
      retry: 'Try again',
      close: 'Close',
    }
    const zh = {
      entry: 'Attic',
      show: '在 Attic 中显示',
      delete: '永久删除…',
      stopped: 'Attic 未运行',
      start: '请在终端中运行以下命令，然后重试。',
      retry: '重试',
      close: '关闭',
    }

    // The dimensions match DSH's Settings button, which is below this one.
    const STYLE = `
      .dsh-attic-entry { display: flex; flex: 1; align-items: center; gap: 8px; min-width: 0; height: 42px;
        margin: 4px -2px -4px; padding: 0 10px 0 8px; border: 0; border-radius: 12px; background: none;
        color: var(--dsw-alias-label-primary); font: inherit; font-size: 14px; white-space: nowrap; cursor: pointer }
      .dsh-attic-entry:hover { background: var(--dsw-alias-interactive-bg-hover) }
      .dsh-attic-entry[data-narrow] { flex: none; justify-content: center; width: 36px; height: 36px;
        margin: 0; padding: 0; border-radius: 50% }
      .dsh-attic-command { display: block; padding: 10px 14px; border-radius: 10px; user-select: all;
        background: var(--dsw-alias-interactive-bg-hover); color: var(--dsw-alias-label-primary) }`

    const HOUSE_ICON_PATH = 'M1.75 7.25 8 1.75l6.25 5.5M3.25 6.25v7a1 1 0 0 0 1 1h7.5a1 1 0 0 0 1-1v-7M6.5 8.25h3v3h-3z'
    const TRASH_ICON_PATH =
      'M2.25 4.25h11.5M6 4V2.25h4V4M3.75 4.5l.6 8.35a1 1 0 0 0 1 .9h5.3a1 1 0 0 0 1-.9l.6-8.35M6.6 7v4M9.4 7v4'
    const STROKE_ATTRIBUTES = {
      fill: 'none',
      stroke: 'currentColor',
      strokeWidth: 1.3,
      strokeLinecap: 'round',
      strokeLinejoin: 'round',
    }
    const renderIcon = (iconPath, size) =>
      h(
        'svg',
        { width: size, height: size, viewBox: '0 0 16 16', 'aria-hidden': true },
        h('path', { d: iconPath, ...STROKE_ATTRIBUTES }),
      )

    /** Assigned by `SidebarEntry`, which renders the dialog because a menu closes before the port request completes. */
    let setPendingPath = () => {}

    async function openAttic(path) {
      // A failed request opens the same dialog as a server that is not running.
      const portResponse = await fetch('/dsh-attic/port')
        .then((response) => response.json())
        .catch(() => ({}))
      setPendingPath(portResponse.port ? null : path)
      if (portResponse.port) window.open(`http://127.0.0.1:${portResponse.port}${path}`, '_blank', 'noopener')
    }

    function SidebarEntry({ wide, t }) {
      const [pendingPath, setPendingPathState] = useState(null)
      useEffect(() => {
        setPendingPath = setPendingPathState
      }, [])
      const narrowProps = wide ? {} : { 'data-narrow': true, 'aria-label': t('entry'), title: t('entry') }
      const buttonProps = {
        type: 'button',
        className: 'dsh-attic-entry',
        onClick: () => openAttic('/'),
        ...narrowProps,
      }
      const dialogProps = {
        open: pendingPath !== null,
        onClose: () => setPendingPathState(null),
        title: t('stopped'),
        description: t('start'),
        closeLabel: t('close'),
        footer: h(Button, { variant: 'primary', onClick: () => openAttic(pendingPath) }, t('retry')),
      }
      return h(
        Fragment,
        null,
        h('style', null, STYLE),
        h('button', buttonProps, renderIcon(HOUSE_ICON_PATH, wide ? 16 : 18), wide && t('entry')),
        h(Modal, dialogProps, h('code', { className: 'dsh-attic-command' }, PLUGIN_NAME)),
      )
    }

    const createMenuItem = (labelKey, iconPath, query) =>
      function SessionMenuItem({ sessionId, useMenuOpenState, t }) {
        const [, setMenuOpen] = useMenuOpenState()
        const onSelect = () => {
          setMenuOpen(false)
          return openAttic(`/?state=all&session=${encodeURIComponent(sessionId)}${query}`)
        }
        return h(MenuItemButton, { icon: renderIcon(iconPath, 14), onSelect }, t(labelKey))
      }

    function apply(ctx) {
      ctx.effect(() => ctx.locale.register(PLUGIN_NAME, { en, zh }))
      const registerSlot = (name, id, order, component) =>
        ctx.slots.inject(name, () =>
          ctx.slots.register({ name, id: `${PLUGIN_NAME}.${id}`, order, locale: PLUGIN_NAME }, component),
        )
      registerSlot('sidebar.footer.action', 'entry', 500, SidebarEntry)
      if (!MenuItemButton) return
      registerSlot('sidebar.workspaces.session.menu.item', 'show', 500, createMenuItem('show', HOUSE_ICON_PATH, ''))
      registerSlot(
        'sidebar.workspaces.session.menu.item',
        'delete',
        510,
        createMenuItem('delete', TRASH_ICON_PATH, '&do=delete'),
      )
    }

    return { inject: ['slots', 'locale'], apply }
  },
})
