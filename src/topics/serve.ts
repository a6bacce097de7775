import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, StoreError } from '../errors.js'
import { Consumer, type ServeOptions } from './consumer.js'
import { Responder } from './responder.js'
import type { Session } from './session.js'

const RETRY_MILLISECONDS = 250

/** Replies that a restart, a failover or an operator will put right. Any other is a mistake in the set-up. */
const PASSING = /\b(LOADING|NOGROUP|UNBLOCKED|BUSY|READONLY|MASTERDOWN|OOM|MISCONF|NOREPLICAS)\b/

/** Answers a Redis stream as a member of a consumer group. `current` gives the newest session. */
export async function serve(current: () => Promise<Session>, options: ServeOptions): Promise<void> {
  const { signal, onWarning } = options
  const consumer = new Consumer(options)
  const responder = new Responder(options)
  let everJoined = false
  let troubled = false
  while (!signal?.aborted) {
    try {
      await consumer.join()
      everJoined = true
      while (!signal?.aborted) {
        const entries = await consumer.take()
        await consumer.answer(entries, await responder.results(entries, await current()))
        troubled = false
      }
      await consumer.leave()
    } catch (error) {
      if (signal?.aborted && hasCode(error, 'LEVEL_DATABASE_NOT_OPEN')) return
      if (error instanceof StoreError) throw error
      if (signal?.aborted && !consumer.joined) return
      const { name, message } = consumer.lastError ?? (error as Error)
      const problem = `Redis at ${consumer.address}: ${message}`
      const passes = name === 'ReplyError' ? PASSING.test(message) : everJoined
      if (!passes) throw new StoreError('LEVEL_IO_ERROR', problem, error)
      if (!troubled) onWarning?.(`${problem}; trying again`)
      troubled = true
      await sleep(RETRY_MILLISECONDS)
    } finally {
      consumer.disconnect()
    }
  }
}
