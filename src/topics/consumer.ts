import { randomUUID } from 'node:crypto'
import { isIP } from 'node:net'
import { hostname } from 'node:os'
import { Redis } from 'ioredis'
import { badOption, wholeNumber } from '../errors.js'
import { ignore } from '../runtime/serial.js'
import type { AnswerOptions } from './classifier.js'

export interface ServeOptions extends Omit<AnswerOptions, 'json'> {
  /** A `redis://` or `rediss://` URL. */
  redis: string
  /** The stream of texts, and the stream of results. */
  input: string
  output: string
  /** Default `learned-level`. */
  group?: string
  /** Milliseconds after which another consumer's unanswered entries are taken over. Default 5,000. */
  claimAfter?: number
  /** Learn each entry that has a `topic` field, once it has been classified. The store must be writable. */
  learn?: boolean
  /** Learn from confident answers. The store must be writable. */
  selfTrain?: boolean
  /** Serving ends, once the entries in hand are answered, when this aborts. */
  signal?: AbortSignal
  /** Told of trouble that serving outlasts, such as a lost connection. */
  onWarning?: (message: string) => void
}

export type StreamEntry = [id: Buffer, fields: Buffer[] | null]

const BATCH = 500
/** The longest wait for entries, and so for noticing a stop or new filters. */
const BLOCK_MILLISECONDS = 250
const SILENCE_MILLISECONDS = 30_000

/**
 * Writes results and acknowledges their entries in one atomic step, and only for entries that this consumer still
 * holds, so none is answered twice. After the group and the consumer, the arguments are the first id, the last id,
 * and for each entry: its id, how many arguments its result has, and those.
 */
const ANSWER = `
local group, consumer, held, answered = ARGV[1], ARGV[2], {}, {}
for _, entry in ipairs(redis.call('XPENDING', KEYS[1], group, ARGV[3], ARGV[4], #ARGV, consumer)) do
  held[entry[1]] = true
end
local at = 5
while at < #ARGV do
  local id, last = ARGV[at], at + 1 + tonumber(ARGV[at + 1])
  if held[id] then
    redis.call('XADD', KEYS[2], '*', 'source', id, unpack(ARGV, at + 2, last))
    answered[#answered + 1] = id
  end
  at = last + 1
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

  /** Each entry's result is names and values, alternately. */
  async answer(entries: StreamEntry[], results: string[][]): Promise<void> {
    if (entries.length === 0) return
    const script = [ANSWER, 2, this.options.input, this.options.output, this.group, this.name]
    script.push(entries[0][0].toString(), entries.at(-1)![0].toString())
    entries.forEach(([id], n) => script.push(id.toString(), results[n].length, ...results[n]))
    await this.redis.call('EVAL', script)
  }

  /** Serving does not depend on this, so an account that may not do it still serves. */
  private async prune(leaving = ''): Promise<void> {
    await this.redis.call('EVAL', [PRUNE, 1, this.options.input, this.group, leaving, this.claimAfter]).catch(ignore)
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
