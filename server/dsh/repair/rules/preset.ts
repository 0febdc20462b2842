/** A session whose agent preset is gone cannot be continued. Without one, DSH uses its default. */
import { asString } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import { getData, mapRows, omitKeys, type ParsedLog, type Row } from '../rows.ts'

const isSelection = ({ event }: Row) => event.type === 'agent-preset/selected'

export function findPreset({ header, rows }: ParsedLog): string | undefined {
  const selection = rows.findLast(isSelection)
  return asString((selection ? getData(selection) : header).agentPreset)
}

export const repairPreset: Rule = (log, { isPresetMissing }, report) => {
  const preset = findPreset(log)
  if (preset === undefined || !isPresetMissing(preset)) return log
  report('preset', undefined, { name: preset })
  return { ...mapRows(log, (row) => (isSelection(row) ? [] : row)), header: omitKeys(log.header, ['agentPreset']) }
}
