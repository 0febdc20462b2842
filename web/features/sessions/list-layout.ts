import type { ProjectGroup } from '../../../server/model/query.ts'

export const LINE_HEIGHTS_PX = { group: 36, row: 54 }

/**
 * Maps between row indexes (sessions only) and line indexes (each group's heading, then its rows). It needs only the
 * row count of each group, not the rows.
 */
export class ListLayout {
  readonly lineCount: number
  /** The line index of each group's heading. */
  readonly #headingLines: number[] = []

  constructor(groups: Pick<ProjectGroup, 'rows'>[], rowCount: number) {
    let line = 0
    for (const { rows } of groups) {
      this.#headingLines.push(line)
      line += rows + 1
    }
    this.lineCount = rowCount + groups.length
  }

  /** Returns the index of the group that contains `line`, or -1. */
  getGroupIndex = (line: number) => this.#headingLines.findLastIndex((headingLine) => headingLine <= line)

  getHeadingLine = (line: number) => this.#headingLines[this.getGroupIndex(line)]

  isHeading = (line: number) => this.getHeadingLine(line) === line

  /** For a heading line, returns the index of the preceding row. */
  getRowIndex = (line: number) => line - this.getGroupIndex(line) - 1

  getLineIndex = (row: number) =>
    row + 1 + this.#headingLines.findLastIndex((headingLine, group) => headingLine - group <= row)

  equals = (other: ListLayout) =>
    this.lineCount === other.lineCount && String(this.#headingLines) === String(other.#headingLines)
}
