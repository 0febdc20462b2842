import { createEffect, createSignal } from 'solid-js'

const [screenTitle, setScreenTitle] = createSignal('')

export { screenTitle }

/** Sets `screenTitle` and `document.title`, which also names bookmarks. */
export const useTitle = (getTitle: () => string) =>
  createEffect(() => {
    document.title = `${setScreenTitle(getTitle())} · Attic`
  })
