/** Writes the searchable text of one batch to the index, as passages of bounded length. */
import { setImmediate } from 'node:timers/promises'
import { splitText } from '../model/text-chunks.ts'
import { PHRASE_SEPARATOR, toIndexText } from '../model/tokenizer.ts'
import { type CatalogDatabase, PART_COUNT } from './database.ts'

/** The largest batch, a 64 MiB line after a 16 MiB run of frames, fits in `PART_COUNT` passages of this length. */
const PASSAGE_LENGTH = 1024 * 1024

export async function writePassages(db: CatalogDatabase, key: number, firstIndex: number, texts: string[]) {
  const chunks: string[] = []
  let [part, length] = [0, 0]
  const flushPassage = () => db.addPassage(key, firstIndex, part++, chunks.splice(0).join(` ${PHRASE_SEPARATOR} `))
  for (const { chunk } of texts.values().flatMap(splitText)) {
    chunks.push(toIndexText(chunk))
    length += chunk.length
    if (length < PASSAGE_LENGTH || part === PART_COUNT - 1) continue
    flushPassage()
    length = 0
    // Yields to the event loop, so that searches and checkpoint lookups can run.
    await setImmediate()
  }
  if (chunks.length) flushPassage()
}
