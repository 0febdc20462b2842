/** Loads a patch file's values with DSH's own parser and schema. A value tagged `!!js` becomes `{ __jsExpr: code }`. */
import { JSON_SCHEMA, load, Type, YAMLException } from 'js-yaml'

const PATCH_SCHEMA = JSON_SCHEMA.extend(
  new Type('tag:yaml.org,2002:js', {
    kind: 'scalar',
    resolve: (code) => typeof code === 'string',
    construct: (code) => ({ __jsExpr: code }),
  }),
)

/** Returns only the position of an error, since its message quotes `text`. An error without a position has none. */
export function loadPatch(text: string): { value: unknown } | { errorOffset?: number } {
  try {
    return { value: load(text, { schema: PATCH_SCHEMA }) }
  } catch (error) {
    return { errorOffset: error instanceof YAMLException ? error.mark?.position : undefined }
  }
}
