/** Generates prose, code and tool output. Prose is returned as tokens, the unit in which a model streams it. */
import { Random } from './text-random.ts'
import { chineseVocabulary, englishVocabulary } from './text-vocabulary.ts'

export type Language = 'en' | 'zh'

const capitalize = (word: string) => word[0].toUpperCase() + word.slice(1)
const generateIdentifier = (random: Random) =>
  englishVocabulary.sampleWord(random) + capitalize(englishVocabulary.sampleWord(random))

export const generateSourcePath = (random: Random) =>
  `src/${englishVocabulary.sampleWord(random)}/${generateIdentifier(random)}.ts`

const CODE_TEMPLATES: ((generateName: () => string, random: Random) => string)[] = [
  (generateName) => `export async function ${generateName()}(${generateName()}: ${capitalize(generateName())}) {`,
  (generateName) => `  const ${generateName()} = await ${generateName()}.${generateName()}(${generateName()})`,
  (generateName) =>
    `  if (!${generateName()}) throw new ${capitalize(generateName())}Error("${generateName()} is missing")`,
  (generateName) => `  for (const ${generateName()} of ${generateName()}) ${generateName()}.push(${generateName()})`,
  (generateName, random) => `  return ${generateName()}.length > ${random.nextInt(500)} ? ${generateName()} : null`,
  (generateName, random) => `import { ${generateName()} } from "../${generateSourcePath(random)}"`,
  (_, random) => `  // ${generateProse(random, 'en', 8).join('')}`,
  () => '}',
]

const generateCodeLine = (random: Random) => random.pickItem(CODE_TEMPLATES)(() => generateIdentifier(random), random)

export function generateProse(random: Random, language: Language, wordCount: number): string[] {
  const tokens: string[] = []
  for (let remainingCount = wordCount; remainingCount > 0;) {
    const sentenceLength = Math.min(remainingCount, 5 + random.nextInt(14))
    remainingCount -= sentenceLength
    for (let wordIndex = 0; wordIndex < sentenceLength; wordIndex++) {
      if (random.nextBoolean(0.02)) tokens.push(' `', generateIdentifier(random), '`')
      else if (language === 'zh') tokens.push(chineseVocabulary.sampleWord(random))
      else
        tokens.push(
          wordIndex ? ` ${englishVocabulary.sampleWord(random)}` : capitalize(englishVocabulary.sampleWord(random)),
        )
    }
    tokens.push(language === 'zh' ? '。' : '.')
    if (remainingCount) tokens.push(random.nextBoolean(0.25) ? random.pickItem(['\n\n', '\n\n- ']) : ' ')
  }
  return tokens
}

/** Returns prose tokens, sometimes followed by a fenced code block. */
export function generateAnswer(random: Random, language: Language, wordCount: number): string[] {
  const code = Array.from(
    { length: random.nextBoolean(0.3) ? wordCount >> 4 : 0 },
    () => `${generateCodeLine(random)}\n`,
  ).join('')
  return [...generateProse(random, language, wordCount), ...(code ? ['\n\n```ts\n', ...code.split(/\b/), '```'] : [])]
}

const codeRandom = new Random(2)
/** Shared by all sessions, because real sessions on one project read the same files. */
const CODE_BASE = Array.from({ length: 40_000 }, () => generateCodeLine(codeRandom))

export function generateFileContent(random: Random, lineCount: number): string {
  const startIndex = random.nextInt(CODE_BASE.length - lineCount)
  return CODE_BASE.slice(startIndex, startIndex + lineCount)
    .map((line, index) => `${index + 1}\t${line}`)
    .join('\n')
}

/** Repetitive, so it compresses several times better than prose. */
export function generateTestOutput(random: Random, lineCount: number): string {
  let suite = ''
  return Array.from({ length: lineCount }, (_, index) => {
    if (index % 25 === 0) suite = `${generateSourcePath(random)} > ${generateIdentifier(random)}`
    return ` PASS  ${suite} > handles ${englishVocabulary.sampleWord(random)} (${random.nextLogUniform(1, 900)} ms)`
  }).join('\n')
}
