import { matchTerms, parseSearchTerms } from '../../../server/model/tokenizer.ts'

/** Highlights the terms of `query` in `element` with the CSS Custom Highlight API, which leaves the DOM unchanged. */
export function highlightMatches(element: Element, query: string): void {
  const terms = parseSearchTerms(query)
  const ranges: Range[] = []
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const [start, end] of matchTerms(node.textContent ?? '', terms).marks) {
      const range = new Range()
      range.setStart(node, start)
      range.setEnd(node, end)
      ranges.push(range)
    }
  }
  CSS.highlights?.set('found', new Highlight(...ranges))
}
