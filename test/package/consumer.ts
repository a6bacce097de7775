// Compiled strictly against the installed types, and not run.
import type { AbstractLevel, AbstractSublevel } from 'abstract-level'
import {
  canonical,
  type ErrorCode,
  type Hits,
  KmerLevel,
  LearnedLevel,
  readSequences,
  StoreError,
  Topics,
} from 'learned-level'

type Format = string | Buffer | Uint8Array
type User = { name: string }

const users = new LearnedLevel<string, User>('users', { valueEncoding: 'json', cacheSize: 1, readOnly: true })
const kmers = new KmerLevel('kmers', { k: 21 })

export const forOthers: AbstractLevel<Format, string, User> = users
export const kmersForOthers: AbstractLevel<Format, string, number[]> = kmers
export const sublevel: AbstractSublevel<typeof users, Format, string, string> = users.sublevel('notes')

users.hooks.prewrite.add(({ key }, batch) => batch.add({ type: 'put', key, value: 'changed', sublevel }))

export const user: User | undefined = await users.get('ada', { class: 'staff' })
export const bytes: Buffer | undefined = users.getSync<string, Buffer>('ada', { valueEncoding: 'buffer' })
export const entries: [string, User][] = await users.iterator({ gte: 'a', class: 'staff' }).all()
export const hits: Hits = kmers.scan('ACGT', { maxHits: 1 })
export const count: number | undefined = await kmers.get<string, number>(canonical('ACGT'), {})
export const topic: string | undefined = new Topics('topics').classify('text').topic
export const codeOf = (error: unknown): ErrorCode | undefined => (error instanceof StoreError ? error.code : undefined)

for await (const { sequence, quality } of readSequences('reads.fq'))
  kmers.neighbors(quality ?? sequence, { minCount: 2 })
await users.batch([{ type: 'put', key: 'ada', value: { name: 'Ada' }, sublevel }], { sync: true })
await users.batch([{ type: 'del', key: 'ada', sublevel: users.sublevel<string, number>('a', {}).sublevel('b') }])
await users
  .batch()
  .put('ada', 'text', { sublevel, append: true })
  .put('ada', { name: 'Ada' })
  .del('bob')
  .write({ sync: true })
await users.sublevel('notes').append('ada', 'text', { class: 'staff' })

// @ts-expect-error A value has the database's type.
await users.put('ada', 7)
// @ts-expect-error Positions are numbers.
await kmers.put('ACGT', ['1'])
// @ts-expect-error There is no such backend.
await kmers.retrain({ backend: 'tpu' })
