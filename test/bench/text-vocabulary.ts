/** Vocabularies with Zipf-distributed word frequencies. Real words have the top ranks, synthetic words the rest. */
import { Random } from './text-random.ts'

/** Occurs in nearly every session. */
export const COMMON_WORD = 'request'
/** In no vocabulary, since no syllable has a q. It is inserted into a few prompts. */
export const RARE_WORD = 'quillwort'

const ENGLISH = `the to a is and of in it that for this with not on be we are file test ${COMMON_WORD} error as so if now
  but function from when can will should each type value return change data first then code call which only new one
  check run line name user before after read write build config server session cache query index table field list
  string number result response method class module import update create delete handler token event state path
  because still already instead without between missing empty slow default every never timeout retry schema column
  migration branch commit deploy memory thread buffer stream socket parser render layout button invoice order payment`
const SYLLABLES = `ab al an ar at ba be ca co com con de di dis el en er es ex fa fi for ga gen ic il im in ing is ja
  ka la le li lo ma ment mi mo na ne no or pa per po pre pro ra re ri ro sa se si sta ta ter ti tion to tra un ur va ver`
const CHINESE = `的 了 是 在 我们 这个 需要 可以 没有 文件 测试 问题 数据 请求 错误 函数 修改 配置 已经 然后 因为 所以 如果 返回 接口
  用户 服务 代码 检查 运行 结果 缓存 查询 索引 字段 日志 任务 版本 部署 内存 超时 重试 订单 权限 组件 页面 依赖 性能`
const HAN = `一中人上大为来时地出会生对能而子那得于着下自之年过发后作里用道行所然家种事成方多经法学如都同现当动面起看定天分还进好
小部其些主样理心本前开但因只从想实日者意无力它与长把机十民第公此工使情明性知全三又关点正业外将两高间由很最重并物手应战向头
体政美相见被利什二等产或新己制身果加西斯月话合回特代内信表化老给世位次度门任常先海通教儿原东声提立及比员解水名真论处走义各入`

const RANK_TABLE_SIZE = 2 ** 20

export class Vocabulary {
  readonly #words: string[]
  /** Each word's rank, repeated in proportion to its frequency, so that `sampleWord` is one array lookup. */
  readonly #ranks = new Uint16Array(RANK_TABLE_SIZE)

  constructor(realWords: string, size: number, generateWord: () => string) {
    const words = new Set(realWords.split(/\s+/))
    while (words.size < size) words.add(generateWord())
    this.#words = [...words]
    const computeWeight = (rank: number) => 1 / (rank + 2.7)
    const totalWeight = this.#words.reduce((sum, _, rank) => sum + computeWeight(rank), 0)
    for (let rank = 0, cumulativeCount = 0; rank < size; rank++) {
      const start = Math.floor(cumulativeCount)
      cumulativeCount += (computeWeight(rank) / totalWeight) * RANK_TABLE_SIZE
      this.#ranks.fill(rank, start, Math.floor(cumulativeCount))
    }
  }

  sampleWord(random: Random) {
    return this.#words[random.pickItem(this.#ranks)]
  }
}

const random = new Random(1)
const joinRandomParts = (parts: ArrayLike<string>, partCount: number) =>
  Array.from({ length: partCount }, () => random.pickItem(parts)).join('')
const syllables = SYLLABLES.split(/\s+/)
const characters = HAN.replace(/\s/g, '')

export const englishVocabulary = new Vocabulary(ENGLISH, 50_000, () =>
  joinRandomParts(syllables, 2 + random.nextInt(3)),
)
export const chineseVocabulary = new Vocabulary(CHINESE, 20_000, () =>
  joinRandomParts(characters, random.nextBoolean(0.8) ? 2 : 3),
)
