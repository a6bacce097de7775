// One seeded list of operations runs on this store, under several settings, and on `level`. They must agree.
import test from 'ava'
import fc from 'fast-check'
import { Level } from 'level'
import { LearnedLevel } from '../../src/index.js'
import { seededRandom } from '../../src/models/random.js'
import { scratchPath } from '../support/scratch.js'

const BINARY = { keyEncoding: 'buffer', valueEncoding: 'buffer' }
const CLASSES = ['a', 'b', 'c']
const ROUNDS = Number(process.env.RANDOM_ROUNDS ?? 6)

/** Families of keys that defeat a model. */
const FAMILIES = [
  (n) => Buffer.from(`https://example.org/a/very/long/shared/prefix/${n}`),
  (n) => Buffer.from([n % 3 === 0 ? 0 : 255, 7, 7, 7, 7, 7, n >> 8, n & 255]),
  (n) => Buffer.alloc(n % 40),
  (n) => Buffer.from([(n * 167) & 255, (n * 13) >> 4, n & 255]),
  (n) => Buffer.concat([Buffer.alloc(n % 7 === 0 ? 5000 : 3, 'k'), Buffer.from(String(n % 50))]),
]
const keyOf = (family, n) => FAMILIES[family](n)
const key = fc
  .tuple(fc.nat(FAMILIES.length - 1), fc.oneof(fc.nat(5), fc.nat(1500)))
  .map(([family, n]) => keyOf(family, n))
const value = fc.oneof(
  { weight: 12, arbitrary: fc.uint8Array({ maxLength: 9 }).map((bytes) => Buffer.from(bytes)) },
  { weight: 1, arbitrary: fc.integer({ min: 3000, max: 300_000 }).map((length) => Buffer.alloc(length, length)) },
)
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined })
const className = maybe(fc.constantFrom(...CLASSES))
const write = fc.record({ kind: fc.constantFrom('put', 'append', 'append', 'del'), key, value, className })
const range = fc.record(
  { gt: key, gte: key, lt: key, lte: key, reverse: fc.boolean(), limit: fc.nat(300) },
  { requiredKeys: [] },
)
const step = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })
const change = fc.oneof(
  step(8, 'batch', { writes: fc.array(write, { minLength: 1, maxLength: 6 }) }),
  step(4, 'flood', { family: fc.nat(FAMILIES.length - 1), count: fc.integer({ min: 50, max: 1200 }), seed: fc.nat() }),
  step(2, 'clear', { range: fc.oneof({ weight: 5, arbitrary: range }, { weight: 1, arbitrary: fc.constant({}) }) }),
  step(1, 'removeClass', { name: fc.constantFrom(...CLASSES) }),
  step(3, 'flush'),
  step(1, 'compact'),
  step(2, 'compactRange', { start: key, end: key }),
)
const operation = fc.oneof(
  step(10, 'together', { changes: fc.array(change, { minLength: 1, maxLength: 5 }) }),
  step(2, 'readOnly', { beside: fc.array(change, { maxLength: 2 }), className, backup: fc.boolean() }),
  step(1, 'throwing', { call: fc.constantFrom('compact', 'verify', 'backup', 'import') }),
  step(6, 'read', { keys: fc.array(key, { minLength: 20, maxLength: 40 }), className, snapshot: fc.nat(5) }),
  step(6, 'scan', { range, target: maybe(key), className, snapshot: fc.nat(5) }),
  step(2, 'snapshot'),
  step(1, 'reopen'),
)

/** The two databases. `level` holds each key's parts as JSON, so that it can say what a class's reader should see. */
class Pair {
  snapshots = []
  classes = new Set()

  constructor(options) {
    this.options = { ...BINARY, ...options }
    this.ours = new LearnedLevel(scratchPath(), this.options)
    this.reference = new Level(scratchPath(), { keyEncoding: 'buffer', valueEncoding: 'json' })
  }

  /** Makes all the calls before it awaits any. `level` is given them one by one. */
  async together({ changes }) {
    const started = changes.map((change) => this.start(change))
    await Promise.all(started.map(({ ours }) => ours))
    for (const { reference } of started) await reference?.()
  }

  start({ type, ...change }) {
    if (type === 'flush' || type === 'compact') return { ours: this.ours[type]() }
    if (type === 'compactRange') return { ours: this.ours.compactRange(change.start, change.end) }
    if (type === 'clear')
      return { ours: this.ours.clear(change.range), reference: () => this.reference.clear(change.range) }
    if (type === 'removeClass') {
      if (!this.classes.delete(change.name)) return {}
      return { ours: this.ours.removeClass(change.name), reference: () => this.withoutClass(change.name) }
    }
    const writes = change.writes ?? flood(change)
    for (const { kind, className } of writes) if (kind === 'append' && className) this.classes.add(className)
    const operations = writes.map(({ kind, key, value, className }) =>
      kind === 'append' ? { type: 'put', key, value, append: true, class: className } : { type: kind, key, value },
    )
    return { ours: this.ours.batch(operations), reference: () => this.apply(writes) }
  }

  /** A reader sees all that had resolved, though the writer is flushing or compacting, and nothing written later. */
  async readOnly({ beside, className, backup }, t) {
    const only = this.classes.has(className) ? className : undefined
    const entries = await this.reference.iterator().all()
    const expected = entries.map(([key, parts]) => [key, join(parts, only)]).filter(([, value]) => value)
    const upkeep = this.together({ changes: beside.filter(({ type }) => type === 'flush' || type === 'compact') })
    const readers = [new LearnedLevel(this.ours.location, { ...this.options, readOnly: true })]
    await Promise.all([readers[0].open(), upkeep])
    await this.together({ changes: beside })
    if (backup) {
      const copy = scratchPath()
      await readers[0].backup(copy)
      readers.push(new LearnedLevel(copy, { ...this.options, createIfMissing: false }))
    }
    for (const reader of readers) {
      same(t, (await reader.iterator({ class: only }).all()).flat(), expected.flat())
      same(
        t,
        await reader.getMany(
          expected.map(([key]) => key),
          { class: only },
        ),
        expected.map(([, value]) => value),
      )
      await reader.close()
    }
  }

  /** A job whose callback throws changes nothing, which the reads that follow check. */
  async throwing({ call }, t) {
    let called = false
    const onProgress = () => {
      called = true
      throw new Error('from the callback')
    }
    const source = { iterator: () => ({ nextv: async () => [[Buffer.of(1), Buffer.of(2)]], close: async () => {} }) }
    const args = { backup: [scratchPath()], import: [source] }[call] ?? []
    const error = await this.ours[call](...args, { onProgress }).then(
      () => undefined,
      (thrown) => thrown,
    )
    t.is(error?.message, called ? 'from the callback' : undefined)
  }

  async apply(writes) {
    const changed = new Map()
    for (const { kind, key, value, className } of writes) {
      const name = key.toString('hex')
      const earlier = kind === 'append' ? (changed.get(name) ?? this.reference.getSync(key) ?? []) : []
      const part = { className: kind === 'append' ? className : undefined, bytes: value.toString('base64') }
      changed.set(name, kind === 'del' ? [] : [...earlier, part])
    }
    await this.store([...changed].map(([name, parts]) => [Buffer.from(name, 'hex'), parts]))
  }

  async read({ keys, className, snapshot }, t) {
    const { ours, reference, only } = this.scope(snapshot, className)
    const expected = (await this.reference.getMany(keys, reference)).map((parts) => join(parts, only))
    same(t, await this.ours.getMany(keys, ours), expected)
    t.deepEqual(await this.ours.hasMany(keys, ours), expected.map(Boolean))
    same(
      t,
      keys.map((key) => this.ours.getSync(key, ours)),
      expected,
    )
  }

  async scan({ range, target, className, snapshot }, t) {
    const { ours, reference, only } = this.scope(snapshot, className)
    const iterators = [this.ours.iterator({ ...range, ...ours }), this.ours.keys({ ...range, ...ours })]
    if (target) for (const iterator of iterators) iterator.seek(target)
    const [actual, keys] = await Promise.all(iterators.map((iterator) => iterator.all()))
    const all = afterSeek(await this.reference.iterator({ ...range, ...reference, limit: -1 }).all(), range, target)
    const expected = all.map(([key, parts]) => [key, join(parts, only)]).filter(([, value]) => value)
    same(t, actual.flat(), expected.slice(0, range.limit).flat())
    same(
      t,
      keys,
      expected.slice(0, range.limit).map(([key]) => key),
    )
  }

  async withoutClass(name) {
    const entries = await this.reference.iterator().all()
    await this.store(entries.map(([key, parts]) => [key, parts.filter((part) => part.className !== name)]))
  }

  snapshot() {
    this.snapshots.unshift({
      ours: this.ours.snapshot(),
      reference: this.reference.snapshot(),
      classes: new Set(this.classes),
    })
  }

  async reopen() {
    this.snapshots = []
    await this.ours.close()
    await this.ours.open()
  }

  store(entries) {
    return this.reference.batch(entries.map(([key, value]) => ({ type: value.length > 0 ? 'put' : 'del', key, value })))
  }

  scope(place, className) {
    const { ours, reference, classes = this.classes } = this.snapshots[place] ?? {}
    const only = classes.has(className) ? className : undefined
    return { ours: { snapshot: ours, class: only }, reference: { snapshot: reference }, only }
  }
}

function flood({ family, count, seed }) {
  const random = seededRandom(seed)
  const below = (limit) => Math.floor(random() * limit)
  const spread = [3, 1500, 1500][seed % 3]
  const kinds = [['put'], ['append'], ['put', 'append', 'del'], ['del']][below(4)]
  const oddShare = [0, 0.05, 0.9][below(3)]
  return Array.from({ length: count }, () => ({
    kind: kinds[below(kinds.length)],
    key: keyOf(family, below(spread)),
    value: Buffer.alloc(random() < oddShare ? below(30) : 4, below(256)),
    className: CLASSES[below(4)],
  }))
}

/** What abstract-level promises of a seek. classic-level itself aborts the process on some of these. */
function afterSeek(entries, { gt, gte, lt, lte, reverse }, target) {
  if (!target) return entries
  const below = gte ? target.compare(gte) < 0 : gt && target.compare(gt) <= 0
  const above = lte ? target.compare(lte) > 0 : lt && target.compare(lt) >= 0
  return below || above ? [] : entries.filter(([key]) => key.compare(target) !== (reverse ? 1 : -1))
}

function join(parts = [], only) {
  const shown = parts.filter((part) => only === undefined || part.className === only)
  return shown.length > 0 ? Buffer.concat(shown.map((part) => Buffer.from(part.bytes, 'base64'))) : undefined
}

/** Far quicker than `deepEqual` on thousands of buffers. */
function same(t, actual, expected) {
  const wrong = expected.findIndex((item, i) => (item && actual[i] ? !item.equals(actual[i]) : item !== actual[i]))
  t.deepEqual({ wrong, length: actual.length }, { wrong: -1, length: expected.length })
}

const SETTINGS = {
  'default settings': {},
  'small buffers and the least memory': { writeBufferSize: 20_000, memory: 1 << 20 },
  'a flush for every write, on no threads': { writeBufferSize: 1, threads: 0 },
}

for (const [name, options] of Object.entries(SETTINGS)) {
  test.serial(`random operations agree with level, with ${name}`, async (t) => {
    const agree = fc.asyncProperty(fc.array(operation, { minLength: 60, maxLength: 90 }), async (operations) => {
      const pair = new Pair(options)
      await pair.reference.open()
      await pair.ours.open()
      try {
        for (const next of operations) await pair[next.type](next, t)
        for (const reverse of [false, true]) await pair.scan({ range: { reverse }, snapshot: -1 }, t)
      } finally {
        await Promise.all([pair.ours.close(), pair.reference.close()])
      }
    })
    await fc.assert(agree, {
      seed: 2018 + name.length,
      numRuns: ROUNDS,
      endOnFailure: true,
      includeErrorInReport: true,
    })
  })
}
