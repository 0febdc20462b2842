import { createUniqueId, Show } from 'solid-js'
import { isComposing } from '../../ui/keys.ts'
import { getInputId, getRange, type SettingField, type SettingsForm } from './form.ts'
import { t } from './text.ts'

/** The input for one numeric setting, with its validation or save error. */
export function NumberField(props: { label: string; unit: string; field: SettingField; form: SettingsForm }) {
  const { field, form } = props
  const errorId = createUniqueId()
  const getError = () => form.getError(field)
  const [minimum, maximum] = getRange(field)
  function commitOnEnter(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || isComposing(event)) return
    // Clears the draft's `error`, so that a failed save is retried.
    if (getError()) form.editField(field, form.getText(field))
    form.commitField(field)
  }
  return (
    <>
      <input
        id={getInputId(field)}
        class="field number-field"
        inputMode="numeric"
        autocomplete="off"
        aria-label={props.label}
        aria-invalid={getError() !== undefined}
        aria-describedby={getError() && errorId}
        value={form.getText(field)}
        onInput={({ currentTarget }) => form.editField(field, currentTarget.value)}
        onKeyDown={commitOnEnter}
        // Switching windows also blurs the input, but the user is still editing it.
        onBlur={({ currentTarget }) => document.activeElement !== currentTarget && form.commitField(field)}
      />
      <span>{props.unit}</span>
      <Show when={getError()}>
        <span id={errorId} class="field-error" role="alert">
          {getError() === 'invalid' ? t.rangeError(minimum, maximum) : t.notSaved(form.getSavedValue(field))}
        </span>
      </Show>
    </>
  )
}
