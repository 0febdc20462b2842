/** A fake model server on loopback, controlled by the last prompt. It uses the wire format of DSH 0.1.0. */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { findRequestError } from './provider-rules.ts'

export const MODEL_ANSWER = 'The stand-in model has answered.'

/** A prompt that gets no answer until `FakeModel.resume`. */
export const STALL_PROMPT = 'STALL'

/** Returns a prompt that makes the model call the tool `name` with `args`, and then answer. */
export const buildToolCallPrompt = (name: string, args: object) => `CALL ${JSON.stringify({ name, args })}`

const getMessageText = ({ content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')

export class FakeModel {
  url = ''
  /** The body of every request, except title requests. */
  readonly requests = []
  /** The text of each tool result, oldest first. */
  readonly toolResults: string[] = []
  readonly #stalledResolvers: (() => void)[] = []
  readonly #server = createServer((request, response) => {
    json(request)
      .then((body) => this.#buildReply(body))
      .then((delta) => {
        const formatChunk = (choice, fields = {}) =>
          `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], ...fields })}\n\n`
        const finish = { delta: {}, finish_reason: delta.tool_calls ? 'tool_calls' : 'stop' }
        const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 }
        response.writeHead(200, { 'content-type': 'text/event-stream' })
        response.end(
          `${formatChunk({ delta: { role: 'assistant', ...delta } })}${formatChunk(finish, { usage })}data: [DONE]\n\n`,
        )
      })
      .catch((error) => response.writeHead(400).end(String(error)))
  })

  static async start() {
    const model = new FakeModel()
    await once(model.#server.listen(0, '127.0.0.1'), 'listening')
    model.url = `http://127.0.0.1:${model.#server.address().port}`
    return model
  }

  get stalledCount() {
    return this.#stalledResolvers.length
  }

  resume() {
    for (const resolve of this.#stalledResolvers.splice(0)) resolve()
  }

  stop() {
    this.#server.close().closeAllConnections()
  }

  async #buildReply(body) {
    // Only the request for a title offers no tools. Failing it leaves DSH's fallback, the start of the prompt.
    if (!body.tools?.length) throw new Error('FakeModel does not generate titles')
    const requestError = findRequestError(body.messages)
    if (requestError) throw new Error(requestError)
    this.requests.push(body)
    const newMessages = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    this.toolResults.push(...newMessages.filter(({ role }) => role === 'tool').map(getMessageText))
    const prompts = newMessages.filter(({ role }) => role === 'user').map(getMessageText)
    const call = prompts.map((prompt) => /^CALL (\{.*\})$/m.exec(prompt)).find(Boolean)
    if (call) {
      const { name, args } = JSON.parse(call[1])
      const functionCall = { name, arguments: JSON.stringify(args) }
      return { tool_calls: [{ index: 0, id: `call_${randomUUID()}`, type: 'function', function: functionCall }] }
    }
    if (prompts.some((prompt) => prompt.startsWith(STALL_PROMPT)))
      await new Promise<void>((resolve) => this.#stalledResolvers.push(resolve))
    return { content: MODEL_ANSWER }
  }
}
