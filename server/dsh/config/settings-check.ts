/** Checks `settings.yaml`. DSH starts with any mapping, even one whose values it rejects. */
import type { DshRelease } from '../../model/diagnosis.ts'
import { type ConfigFault, createReadFault } from './fault.ts'
import type { FileTracker } from './file-tracker.ts'
import { parseMapping } from './yaml-mapping.ts'
import { type SalvageRules, salvageYaml } from './yaml-salvage.ts'

const SALVAGE_RULES: SalvageRules = {
  findErrorLine(text) {
    const result = parseMapping(text)
    return 'line' in result ? result.line : undefined
  },
  itemPattern: /^(?![\s\]}]|-\s)/,
  isSeparable: () => true,
  linePattern: /[^\n]*\n|[^\n]+/g,
}

export function checkSettings(files: FileTracker, file: string, release: DshRelease): ConfigFault | undefined {
  const content = files.readFile(file)
  if (!content) return undefined
  // From 0.1.7 the file is only imported, once, and a failure is only logged.
  const isTolerated = release === '0.2.0'
  if ('errorCode' in content) return { ...createReadFault('settings-invalid', file, content.errorCode), isTolerated }
  const result = parseMapping(content.bytes.toString())
  if ('mapping' in result) return undefined
  const edit = salvageYaml(content.bytes, SALVAGE_RULES)
  const isValidEdit = 'mapping' in parseMapping(edit.content.toString())
  return { code: 'settings-invalid', file, ...result, isTolerated, edit: isValidEdit ? edit : undefined }
}
