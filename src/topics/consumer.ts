import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { isIP } from 'node:net'
import { hostname } from 'node:os'
import { Redis } from 'ioredis'
import { UNCLASSIFIED } from '../class-names.js'
import { ByteBuffer } from '../codec/bytes.js'
import { badOption, wholeNumber } from '../errors.js'
import { ignore } from '../runtime/serial.js'
import { type Classifier, type ClassifyOptions, formatScore } from './classifier.js'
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

type StreamEntry = [id: Buffer, fields: Buffer[] | null]

const BATCH = 500
/** The longest wait for entries, and so for noticing a stop or new filters. */
const BLOCK_MILLISECONDS = 250
const SILENCE_MILLISECONDS = 30_000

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

/**
 * Removes from the group the named consumer, and any that has been idle too long. Removing one discards the entries
 * that it holds, so that is done only to those with none, in the same atomic step. A live one returns at its next read.
 */
const PRUNE = `
local group, leaving, tooLong = ARGV[1], ARGV[2], tonumber(ARGV[3])
for _, fields in ipairs(redis.call('XINFO', 'CONSUMERS', KEYS[1], group)) do
  local consumer = {}
  for i = 1, #fields, 2 do consumer[fields[i]] = fields[i + 1] end
  if consumer.pending == 0 and (consumer.name == leaving or consumer.idle >= tooLong) then
    redis.call('XGROUP', 'DELCONSUMER', KEYS[1], group, consumer.name)
  end
end`

/** A member of a Redis consumer group, and its connection. */
export class Consumer {
  /** Without the password. */
  readonly address: string
  /** Why the connection failed. Its commands say only that it is closed. */
  lastError: Error | undefined
  joined = false
  private readonly url: URL
  private readonly group: string
  private readonly name = `${hostname()}-${process.pid}-${randomUUID().slice(0, 8)}`
  private readonly claimAfter: number
  private readonly text = new ByteBuffer()
  private redis!: Redis
  private claimFrom = '0-0'
  private claimAt = 0

  constructor(private readonly options: ServeOptions) {
    this.url = redisUrl(options.redis)
    if (options.input === options.output) throw badOption('results must go to another stream than the texts come from')
    this.address = this.url.host
    this.group = options.group ?? 'learned-level'
    this.claimAfter = wholeNumber('claimAfter', options.claimAfter ?? 5000, 1)
  }

  async join(): Promise<void> {
    this.lastError = undefined
    this.redis = new Redis(this.url.href, {
      tls: tlsOptions(this.url),
      lazyConnect: true,
      protocol: 2,
      retryStrategy: null,
      commandTimeout: SILENCE_MILLISECONDS,
      disconnectTimeout: 0,
    })
    this.redis.on('error', (error: Error) => (this.lastError ??= error))
    const { input, signal } = this.options
    const giveUp = (): void => this.disconnect()
    signal?.addEventListener('abort', giveUp)
    try {
      await this.redis.connect()
      // ioredis only reports a database that it could not select, and goes on in database 0.
      if (this.lastError) throw this.lastError
      await this.redis.xgroup('CREATE', input, this.group, '0', 'MKSTREAM').catch((error: Error) => {
        if (!error.message.startsWith('BUSYGROUP')) throw error
      })
      this.joined = true
    } finally {
      signal?.removeEventListener('abort', giveUp)
    }
  }

  leave(): Promise<void> {
    return this.prune(this.name)
  }

  disconnect(): void {
    this.joined = false
    this.redis?.disconnect()
  }

  /** Entries that a dead consumer left, or else new ones. */
  async take(): Promise<StreamEntry[]> {
    const { redis, group, name, claimAfter } = this
    const { input } = this.options
    if (performance.now() >= this.claimAt) {
      const claim = [input, group, name, claimAfter, this.claimFrom, 'COUNT', BATCH]
      const [next, claimed] = (await redis.callBuffer('XAUTOCLAIM', claim)) as [Buffer, (StreamEntry | null)[]]
      this.claimFrom = next.toString()
      if (this.claimFrom === '0-0') {
        this.claimAt = performance.now() + claimAfter / 4
        await this.prune()
      }
      return claimed.filter((entry) => entry !== null)
    }
    const read = ['GROUP', group, name, 'COUNT', BATCH, 'BLOCK', BLOCK_MILLISECONDS, 'STREAMS', input, '>']
    const streams = (await redis.callBuffer('XREADGROUP', read)) as [name: Buffer, StreamEntry[]][] | null
    return streams?.[0][1] ?? []
  }

  async answer(entries: StreamEntry[], classifier: Classifier): Promise<void> {
    if (entries.length === 0) return
    const script = [ANSWER, 2, this.options.input, this.options.output, this.group, this.name]
    for (const [id, fields] of entries) script.push(id.toString(), ...this.resultOf(fields ?? [], classifier))
    await this.redis.call('EVAL', script)
  }

  /** Serving does not depend on this, so an account that may not do it still serves. */
  private async prune(leaving = ''): Promise<void> {
    await this.redis.call('EVAL', [PRUNE, 1, this.options.input, this.group, leaving, this.claimAfter]).catch(ignore)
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

function redisUrl(text: string): URL {
  const url = URL.parse(text)
  if (!url || !/^rediss?:$/.test(url.protocol)) throw badOption('the Redis URL must look like redis://host:6379')
  const database = url.pathname.slice(1) || url.searchParams.get('db')
  if (database && !/^\d+$/.test(database)) throw badOption('the database in a Redis URL is a number: redis://host/2')
  return url
}

/** Hosts that route by name need it in the handshake, where an address may not stand. */
function tlsOptions({ protocol, hostname }: URL): { servername?: string } | undefined {
  if (protocol !== 'rediss:') return undefined
  return hostname.startsWith('[') || isIP(hostname) ? {} : { servername: hostname }
}
