import type { HighlightRanges } from '../../server/model/transcript.ts'

export const HighlightedText = (props: { text: string; ranges: HighlightRanges }) => (
  <>
    {props.ranges.map(([start, end], index) => [
      props.text.slice(props.ranges[index - 1]?.[1] ?? 0, start),
      <mark>{props.text.slice(start, end)}</mark>,
    ])}
    {props.text.slice(props.ranges.at(-1)?.[1] ?? 0)}
  </>
)
