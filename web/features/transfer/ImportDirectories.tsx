import { createEffect, For, type JSX, Show } from 'solid-js'
import type { MissingDirectory } from '../../../server/model/import-plan.ts'
import { common } from '../../i18n/common.ts'
import { DirectoryField } from '../../ui/DirectoryField.tsx'
import type { ImportForm } from './import-form.ts'
import { t } from './import-text.ts'

function MappingField(props: { form: ImportForm; path: string; label: JSX.Element; hint: string }) {
  let input!: HTMLInputElement
  const getError = () => (props.form.fieldError()?.directory === props.path ? props.form.fieldError() : undefined)
  createEffect(() => {
    if (!getError()) return
    input.focus()
    input.parentElement?.scrollIntoView({ block: 'nearest' })
  })
  return (
    <DirectoryField
      ref={input}
      label={props.label}
      value={props.form.getTyped(props.path)}
      placeholder={props.form.getInheritedPath(props.path) ?? t.directoryPlaceholder}
      hint={props.hint}
      error={getError()?.getText()}
      onInput={(text) => props.form.setTyped(props.path, text)}
    />
  )
}

/** A field for each directory that does not exist here, after one for their common parent. */
export function ImportDirectories(props: { directories: MissingDirectory[]; form: ImportForm }) {
  function formatHint({ path, title, sessionCount, requiresMapping }: MissingDirectory): string {
    const isMapped = props.form.getTyped(path).trim() || props.form.getInheritedPath(path)
    const consequence = requiresMapping ? t.skippedIfEmpty : t.missingIfEmpty
    return [title, common.sessionCount(sessionCount), !isMapped && consequence].filter(Boolean).join(' · ')
  }
  return (
    <Show when={props.directories.length}>
      <section class="stack import-directories">
        <h3>{t.directoriesHeading(props.directories.length)}</h3>
        <Show when={props.form.getParent()}>
          {(parent) => (
            <div class="callout">
              <MappingField
                form={props.form}
                path={parent().path}
                label={
                  <>
                    {t.parentLabel} <code>{parent().path}</code>
                  </>
                }
                hint={t.parentHint(parent().count)}
              />
            </div>
          )}
        </Show>
        <For each={props.directories}>
          {(directory) => (
            <MappingField
              form={props.form}
              path={directory.path}
              label={<code>{directory.path}</code>}
              hint={formatHint(directory)}
            />
          )}
        </For>
      </section>
    </Show>
  )
}
