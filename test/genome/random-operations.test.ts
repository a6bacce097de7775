// One seeded list of loads, in both layouts, and of writes runs on a k-mer store and on a plain model. They must agree.
import test from 'ava'
import fc from 'fast-check'
import { KmerLevel } from '../../src/index.js'
import { canonical, randomBases, reverseComplement, textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'

const ROUNDS = Number(process.env.RANDOM_ROUNDS ?? 2)
const LOADED = ['a', 'b', 'c']
const APPENDED = ['x', 'y']

/** Stretches that recur, on both strands, among runs of one letter, tandem repeats, palindromes and Ns. */
const PIECES = [
  ...[1, 2, 3].map((seed) => randomBases(90, seed)),
  reverseComplement(randomBases(90, 1)),
  randomBases(45, 4) + reverseComplement(randomBases(45, 4)),
  'A'.repeat(80),
  'T'.repeat(50),
  'AT'.repeat(45),
  randomBases(300, 5),
  'C'.repeat(330),
  'ACG'.repeat(30),
  'N',
  'GATTACA',
]
const sequence = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(''))
const records = fc.array(fc.record({ name: fc.constantFrom('one', 'two', 'three'), sequence }), {
  minLength: 1,
  maxLength: 3,
})
const step = (weight, type, fields = {}) => ({ weight, arbitrary: fc.record({ type: fc.constant(type), ...fields }) })
const write = fc.record({
  kind: fc.constantFrom('put', 'del', 'append', 'append', 'clear'),
  pick: fc.nat(),
  value: fc.nat(1000),
  name: fc.option(fc.constantFrom(...APPENDED), { nil: undefined }),
})
const operation = fc.oneof(
  step(5, 'index', {
    records,
    name: fc.constantFrom(...LOADED),
    replace: fc.boolean(),
    layout: fc.constantFrom('sequence', 'sequence', 'rows'),
  }),
  step(2, 'failedIndex', {
    records,
    name: fc.constantFrom(...LOADED, 'd'),
    callback: fc.constantFrom('onWarning', 'onProgress'),
  }),
  step(4, 'write', { writes: fc.array(write, { minLength: 1, maxLength: 8 }) }),
  step(1, 'remove', { name: fc.constantFrom(...LOADED, ...APPENDED) }),
  step(3, 'check', { where: fc.constantFrom('writer', 'reader', 'backup') }),
  step(1, 'clearAll'),
  step(2, 'compact'),
  step(1, 'reopen'),
)

class Pair {
  /** By key: a list of `{ name, position }`, with `place` and `reversed` where a load wrote it. */
  parts = new Map<string, { name; position; place?; reversed? }[]>()
  classes = []
  sequences = []
  nextPosition = 0

  constructor(options) {
    this.options = options
    this.db = new KmerLevel(scratchPath(), options)
    this.kmers = this.windowsOf(PIECES.join('')).map(({ kmer }) => kmer)
  }

  windowsOf(bases) {
    const { k } = this.options
    const windows = Array.from({ length: bases.length - k + 1 }, (_, offset) => ({
      offset,
      kmer: bases.slice(offset, offset + k),
    }))
    return windows.filter(({ kmer }) => !kmer.includes('N'))
  }

  keyOf = (kmer) => (this.options.canonical ? canonical(kmer) : kmer)
  partsOf = (kmer) => this.parts.get(this.keyOf(kmer)) ?? []

  async index({ records, name, replace, layout }) {
    await this.db.index(records, { class: name, replace, append: !replace, layout, onWarning() {} })
    if (replace) this.forget(name)
    if (!this.classes.includes(name)) this.classes.push(name)
    for (const record of records) {
      for (const { kmer, offset } of this.windowsOf(record.sequence)) {
        const place = { class: name, sequence: record.name, offset }
        const part = { name, position: this.nextPosition + offset, place, reversed: this.keyOf(kmer) !== kmer }
        this.parts.set(this.keyOf(kmer), [...this.partsOf(kmer), part])
      }
      this.sequences.push({ class: name, name: record.name, start: this.nextPosition, length: record.sequence.length })
      this.nextPosition += record.sequence.length
    }
  }

  async failedIndex({ records, name, callback }, t) {
    const fail = () => {
      throw new Error('from the callback')
    }
    const load = this.db.index([...records, ...records], {
      class: name,
      replace: true,
      onWarning() {},
      [callback]: fail,
    })
    await t.throwsAsync(load, { message: 'from the callback' })
  }

  /** None is awaited before the next is made. */
  write({ writes }) {
    const { db, parts } = this
    const calls = writes.map(({ kind, pick, value, name }) => {
      const kmer = this.kmers[pick % this.kmers.length]
      const key = this.keyOf(kmer)
      if (kind === 'clear') {
        const gte = key.slice(0, 3)
        for (const other of parts.keys()) if (other >= gte && other <= key) parts.delete(other)
        return db.clear({ gte, lte: key })
      }
      if (kind !== 'append') parts.delete(key)
      if (kind === 'del') return db.del(kmer)
      parts.set(key, [...this.partsOf(kmer), { name: kind === 'append' ? name : undefined, position: value }])
      if (kind === 'put') return db.put(kmer, [value])
      if (name && !this.classes.includes(name)) this.classes.push(name)
      return db.append(kmer, [value], { class: name })
    })
    return Promise.all(calls)
  }

  async remove({ name }) {
    if (this.classes.includes(name)) await this.db.removeClass(name)
    this.forget(name)
  }

  forget(name) {
    this.classes = this.classes.filter((other) => other !== name)
    this.sequences = this.sequences.filter((other) => other.class !== name)
    for (const [key, parts] of this.parts)
      this.parts.set(
        key,
        parts.filter((part) => part.name !== name),
      )
  }

  async clearAll() {
    await this.db.clear()
    this.parts.clear()
  }

  compact = () => this.db.compact()
  reopen = () => this.db.close().then(() => this.db.open())

  async check({ where }, t) {
    if (where === 'writer') return this.compare(this.db, t)
    const reader = new KmerLevel(this.db.location, { ...this.options, readOnly: true })
    const copy = scratchPath()
    if (where === 'backup') await reader.backup(copy)
    const db = where === 'backup' ? new KmerLevel(copy, this.options) : reader
    await db.open()
    await this.compare(db, t)
    await Promise.all([db.close(), reader.close()])
  }

  async compare(db, t) {
    const same = (actual, expected) => t.is(JSON.stringify(actual), JSON.stringify(expected))
    const keys = [...this.parts.keys()].filter((key) => this.parts.get(key).length > 0).sort()
    const positionsOf = (kmer, name?) =>
      this.partsOf(kmer).flatMap((part) => (name && part.name !== name ? [] : part.position))
    const read = PIECES.join('')
    const windows = this.windowsOf(read)
    same(db.classes(), this.classes)
    same(db.sequences(), this.sequences)
    const counts = db.counts(read)
    const { starts, positions, strands } = db.scan(read)
    same(
      windows.map(({ offset }) => counts[offset]),
      windows.map(({ kmer }) => this.partsOf(kmer).length),
    )
    same(
      windows.map(({ offset }) => [...positions.subarray(starts[offset], starts[offset + 1])]),
      windows.map(({ kmer }) => positionsOf(kmer)),
    )
    const firstTwo = db.scan(read, { maxHits: 2, class: this.classes[0] })
    same(
      windows.map(({ offset }) => [
        ...firstTwo.positions.subarray(firstTwo.starts[offset], firstTwo.starts[offset + 1]),
      ]),
      windows.map(({ kmer }) => positionsOf(kmer, this.classes[0]).slice(0, 2)),
    )
    same(
      windows.map(({ offset }) => [...strands.subarray(starts[offset], starts[offset + 1])]),
      windows.map(({ kmer }) =>
        this.partsOf(kmer).map(({ place, reversed }) =>
          !place ? 0 : reversed === (this.keyOf(kmer) !== kmer) ? 1 : -1,
        ),
      ),
    )
    for (const { kmer } of windows.filter((_, i) => i % 7 === 0)) {
      const parts = this.partsOf(kmer)
      const flipped = this.keyOf(kmer) !== kmer
      const places = parts.flatMap(({ place, reversed }) =>
        place ? { ...place, strand: reversed === flipped ? '+' : '-' } : [],
      )
      const holders = this.classes.filter((name) => parts.some((part) => part.name === name))
      same(
        [db.count(kmer), db.getSync(kmer) ?? [], db.locate(kmer), db.classesOf(kmer)],
        [parts.length, positionsOf(kmer), places, holders],
      )
    }
    same(await db.keys({ reverse: true }).all(), keys.toReversed())
    for (const name of [undefined, this.classes[0]]) {
      const entries = keys.map((key) => [key, positionsOf(key, name)]).filter(([, found]) => found.length > 0)
      same(await db.iterator({ class: name }).all(), entries)
      t.is(
        await textOf(db.dump({ class: name })),
        entries.map(([key, found]) => `${String(key)} ${found.length}\n`).join(''),
      )
    }
    const spectrum = new Map()
    for (const { length } of keys.map((key) => this.parts.get(key)))
      spectrum.set(length, (spectrum.get(length) ?? 0) + 1)
    same(
      await db.histo(),
      [...spectrum].sort(([a], [b]) => a - b),
    )
  }
}

const SETTINGS = [
  { k: 31, canonical: true },
  { k: 22, canonical: true, memory: 1 << 20, writeBufferSize: 100, threads: 0 },
  { k: 40, canonical: false, threads: 0 },
  ...[1, 4, 5, 12, 21, 32, 33, 64, 255].map((k) => ({ k, canonical: true, threads: 0 })),
  { k: 24, canonical: false, threads: 0 },
]

for (const options of SETTINGS) {
  test.serial(`random loads and writes agree with a model, with ${JSON.stringify(options)}`, async (t) => {
    const agree = fc.asyncProperty(fc.array(operation, { minLength: 40, maxLength: 60 }), async (operations) => {
      const pair = new Pair(options)
      await pair.db.open()
      try {
        for (const next of [...operations, { type: 'check', where: 'reader' }]) await pair[next.type](next, t)
      } finally {
        await pair.db.close()
      }
    })
    await fc.assert(agree, { seed: options.k, numRuns: ROUNDS, endOnFailure: true, includeErrorInReport: true })
  })
}
