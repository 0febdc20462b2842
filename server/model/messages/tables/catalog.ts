/** Failures of the search index and of its thread. */
import { defineMessages } from '../template.ts'

export const CATALOG_MESSAGES = defineMessages({
  damaged: { en: 'The catalog is damaged', zh: '索引已损坏' },
  locked: { en: 'Another program is reading the catalog', zh: '另一个程序正在读取索引' },
  'identity-mismatch': { en: 'The catalog is of another home or version', zh: '索引属于另一个主目录或版本' },
  'indexer-crashed': { en: 'reading it stopped the indexer: {cause}', zh: '读取它时索引线程中止了：{cause}' },
  'indexer-failed': {
    en: 'The search index keeps failing: {cause}. Start dsh-attic again.',
    zh: '搜索索引反复出错：{cause}。请重新启动 dsh-attic。',
    publicCode: 'indexer-failed',
  },
})
