/** Makes turns and steps nest and count from 1, and puts each event into the turn or step that it needs. */
import { asArray, asRecord } from '../../../model/json.ts'
import type { Rule } from '../requirements.ts'
import { createRow, getData, hasFields, isAppended, isChunk, type JsonObject, type Row, withData } from '../rows.ts'

const STEP_TYPES = new Set(['assistant/attempt', 'tool/call', 'system/message', 'developer/message'])
/** These name the turn, and perhaps the step, in which they occur. */
const POSITIONED_TYPES = new Set(['llm/retry', 'llm/retry-started', 'hook/invoked', 'hook/result'])

/** DSH's migrations close a turn that is followed directly by a queued prompt and the next turn. */
function isQueuedPrompt(row: Row | undefined): boolean {
  if (row?.event.type !== 'agent/inbox/spliced') return false
  return getData(row).target === 'next-turn' && asArray(getData(row).inserted).length > 0
}

export const repairTurns: Rule = (log, { needsLifecycle, isExact }, report) => {
  if (!needsLifecycle) return log
  const rows: Row[] = []
  let [turn, step] = [0, 0]
  /** `added`: this rule opened it and the model has not answered in it, so it stands for the next start in the log. */
  const states: Record<'turn' | 'step', 'closed' | 'open' | 'added'> = { turn: 'closed', step: 'closed' }
  let hasStep = false
  let systemPrompt: unknown = ''

  function addBoundary(row: Row, type: string, data: JsonObject): void {
    report('turn-structure', row)
    rows.push(createRow(row, type, data))
  }

  function addRow(row: Row, position: JsonObject): void {
    const isCorrect = hasFields(getData(row), position)
    if (!isCorrect) report('turn-structure', row)
    rows.push(isCorrect ? row : withData(row, position))
  }

  function openTurn(row: Row): void {
    if (states.turn !== 'closed') return
    addBoundary(row, 'turn/start', { turn: ++turn })
    ;[states.turn, step] = ['added', 0]
  }

  function openStep(row: Row): void {
    openTurn(row)
    if (states.step !== 'closed') return
    addBoundary(row, 'step/start', { turn, step: ++step })
    ;[states.step, hasStep] = ['added', true]
  }

  function closeStep(row: Row): void {
    if (states.step !== 'closed') addBoundary(row, 'step/end', { turn, step })
    states.step = 'closed'
  }

  function startTurn(row: Row): void {
    if (states.turn === 'open') {
      const data = { turn, reason: { kind: 'interrupted' } }
      const isRestart = states.step === 'closed' && isQueuedPrompt(rows.at(-1))
      closeStep(row)
      if (isRestart) rows.push(createRow(row, 'turn/end', data))
      else addBoundary(row, 'turn/end', data)
    }
    if (states.turn !== 'added') {
      addRow(row, { turn: ++turn })
      step = 0
    }
    states.turn = 'open'
  }

  function startStep(row: Row): void {
    openTurn(row)
    if (states.step !== 'added') {
      closeStep(row)
      addRow(row, { turn, step: ++step })
    }
    ;[states.step, hasStep] = ['open', true]
  }

  for (const row of log.rows) {
    const { type } = row.event
    if (type === 'turn/start') startTurn(row)
    else if (type === 'step/start') startStep(row)
    else if (type === 'turn/end' || type === 'step/end') {
      const level = type === 'turn/end' ? 'turn' : 'step'
      if (level === 'turn') closeStep(row)
      if (states[level] === 'closed') report('turn-structure', row)
      else addRow(row, level === 'turn' ? { turn } : { turn, step })
      states[level] = 'closed'
    } else if (
      STEP_TYPES.has(type) ||
      isChunk(row.event) ||
      isAppended(row, 'assistant/message') ||
      isAppended(row, 'tool/result')
    ) {
      openStep(row)
      states.turn = states.step = 'open'
      addRow(row, { turn, step })
    } else if (POSITIONED_TYPES.has(type) && log.isResequenced && turn > 0)
      addRow(row, 'step' in getData(row) ? { turn, step } : { turn })
    else {
      // The migration makes the system prompt the first message, which it can add only inside a step.
      const prompt = type === 'request/header' ? (asRecord(getData(row).header).system ?? '') : systemPrompt
      if (isExact && (prompt !== systemPrompt || (type === 'user/message' && !hasStep))) openStep(row)
      else if (type === 'request/header' || type === 'tool/result') openTurn(row)
      systemPrompt = prompt
      rows.push(row)
    }
  }
  return { ...log, rows }
}
