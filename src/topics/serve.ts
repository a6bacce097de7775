import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { Redis } from 'ioredis'
import { ByteBuffer } from '../codec/bytes.js'
import { StoreError, wholeNumber } from '../errors.js'
import { type Classifier, type ClassifyOptions, formatScore } from './classifier.js'
import { UNCLASSIFIED } from './document.js'
import { MAX_DOCUMENT_BYTES, TOO_LONG } from './input/lines.js'

export interface ServeOptions extends ClassifyOptions {
  /** A `redis://` or `rediss://` URL. */
  redis: string
  /** The stream of texts, and the stream of results. */
  input: string
  output: string
  /** Default `learned-level`. */
  group?: string
  /** Milliseconds after which another consumer's unanswered entries are taken over. Default 5,000. */
  claimAfter?: number
  /** Serving ends, once the entries in hand are answered, when this aborts. */
  signal?: AbortSignal
  /** Told of trouble that serving outlasts, such as a lost connection. */
  onWarning?: (message: string) => void
}

type Entry = [id: Buffer, fields: Buffer[] | null]

const BATCH = 500
/** The longest wait for entries, and so for noticing a stop or a new snapshot. */
const BLOCK_MILLISECONDS = 250
const RETRY_MILLISECONDS = 250
const SILENCE_MILLISECONDS = 30_000

/** Replies that a restart, a failover or an operator will put right. Any other is a mistake in the set-up. */
const PASSING = /\b(LOADING|NOGROUP|UNBLOCKED|BUSY|READONLY|MASTERDOWN|OOM|MISCONF|NOREPLICAS)\b/

/**
 * Writes results and acknowledges their entries in one atomic step, and only for entries that this consumer still
 * holds, so none is answered twice. After the group and the consumer, the arguments are triples in the order of their
 * ids: id, topic and score, or id, an empty topic and an error.
 */
const ANSWER = `
local group, consumer, held, answered = ARGV[1], ARGV[2], {}, {}
for _, entry in ipairs(redis.call('XPENDING', KEYS[1], group, ARGV[3], ARGV[#ARGV - 2], #ARGV, consumer)) do
  held[entry[1]] = true
end
for i = 3, #ARGV, 3 do
  local id, topic, detail = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  if held[id] then
    if topic == '' then
      redis.call('XADD', KEYS[2], '*', 'source', id, 'error', detail)
    else
      redis.call('XADD', KEYS[2], '*', 'source', id, 'topic', topic, 'score', detail)
    end
    answered[#answered + 1] = id
  end
end
if #answered > 0 then redis.call('XACK', KEYS[1], group, unpack(answered)) end`

/** Answers a Redis stream as a member of a consumer group. `current` gives the newest classifier. */
export async function serve(current: () => Promise<Classifier>, options: ServeOptions): Promise<void> {
  const { signal, onWarning } = options
  const consumer = new Consumer(options)
  let everJoined = false
  let troubled = false
  while (!signal?.aborted) {
    try {
      await consumer.join()
      everJoined = true
      while (!signal?.aborted) {
        const entries = await consumer.take()
        await consumer.answer(entries, await current())
        troubled = false
      }
    } catch (error) {
      if (error instanceof StoreError) throw error
      const { name, message } = consumer.lastError ?? (error as Error)
      const problem = `Redis at ${consumer.address}: ${message}`
      const passes = name === 'ReplyError' ? PASSING.test(message) : everJoined
      if (!passes) throw new StoreError('LEVEL_IO_ERROR', problem, error)
      if (!troubled) onWarning?.(`${problem}; trying again`)
      troubled = true
      await sleep(RETRY_MILLISECONDS)
    } finally {
      consumer.leave()
    }
  }
}

class Consumer {
  /** Without the password. */
  readonly address: string
  /** Why the connection failed. Its commands say only that it is closed. */
  lastError: Error | undefined
  private readonly options: ServeOptions
  private readonly group: string
  private readonly name = `${hostname()}-${process.pid}-${randomUUID().slice(0, 8)}`
  private readonly claimAfter: number
  private readonly text = new ByteBuffer()
  private redis!: Redis
  private claimFrom = '0-0'
  private claimAt = 0

  constructor(options: ServeOptions) {
    const url = URL.parse(options.redis)
    if (!url || !/^rediss?:$/.test(url.protocol)) {
      throw new StoreError('LEARNED_BAD_OPTION', 'the Redis URL must look like redis://host:6379')
    }
    if (options.input === options.output) {
      throw new StoreError('LEARNED_BAD_OPTION', 'results must go to another stream than the texts come from')
    }
    this.address = url.host
    this.options = options
    this.group = options.group ?? 'learned-level'
    this.claimAfter = wholeNumber('claimAfter', options.claimAfter ?? 5000, 1)
  }

  async join(): Promise<void> {
    this.lastError = undefined
    this.redis = new Redis(this.options.redis, {
      lazyConnect: true,
      protocol: 2,
      retryStrategy: null,
      commandTimeout: SILENCE_MILLISECONDS,
      disconnectTimeout: 0,
    })
    this.redis.on('error', (error: Error) => (this.lastError ??= error))
    await this.redis.connect()
    await this.redis.xgroup('CREATE', this.options.input, this.group, '0', 'MKSTREAM').catch((error: Error) => {
      if (!error.message.startsWith('BUSYGROUP')) throw error
    })
  }

  leave(): void {
    this.redis?.disconnect()
  }

  /** Entries that a dead consumer left, or else new ones. */
  async take(): Promise<Entry[]> {
    const { redis, group, name, claimAfter } = this
    const { input } = this.options
    if (performance.now() >= this.claimAt) {
      const claim = [input, group, name, claimAfter, this.claimFrom, 'COUNT', BATCH]
      const [next, claimed] = (await redis.callBuffer('XAUTOCLAIM', claim)) as [Buffer, (Entry | null)[]]
      this.claimFrom = next.toString()
      if (this.claimFrom === '0-0') this.claimAt = performance.now() + claimAfter / 4
      return claimed.filter((entry) => entry !== null)
    }
    const read = ['GROUP', group, name, 'COUNT', BATCH, 'BLOCK', BLOCK_MILLISECONDS, 'STREAMS', input, '>']
    const streams = (await redis.callBuffer('XREADGROUP', read)) as [name: Buffer, Entry[]][] | null
    return streams?.[0][1] ?? []
  }

  async answer(entries: Entry[], classifier: Classifier): Promise<void> {
    if (entries.length === 0) return
    const script = [ANSWER, 2, this.options.input, this.options.output, this.group, this.name]
    for (const [id, fields] of entries) script.push(id.toString(), ...this.resultOf(fields ?? [], classifier))
    await this.redis.call('EVAL', script)
  }

  private resultOf(fields: Buffer[], classifier: Classifier): [topic: string, scoreOrError: string] {
    const name = fields.findIndex((field, at) => at % 2 === 0 && field.toString() === 'text')
    if (name < 0) return ['', 'the entry has no text field']
    const bytes = fields[name + 1]
    if (bytes.length > MAX_DOCUMENT_BYTES) return ['', `the text ${TOO_LONG}`]
    if (!isUtf8(bytes)) return ['', 'the text is not UTF-8']
    this.text.length = 0
    this.text.appendArray(bytes)
    const { topic = UNCLASSIFIED, score } = classifier.decide(this.text, 0, bytes.length, this.options)
    return [topic, formatScore(score)]
  }
}
