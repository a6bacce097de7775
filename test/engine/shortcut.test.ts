// Writes that pass abstract-level by must give what `level` gives, and must not pass by anyone who watches them.
import test from 'ava'
import { Level } from 'level'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'

/** Runs the same calls on both, and compares what they return and all that they store. */
async function likeLevel(t, use, extend = (Base) => Base) {
  const outcomes = []
  for (const Base of [LearnedLevel, Level]) {
    const db = new (extend(Base))(scratchPath())
    const outer = db.sublevel('outer', { valueEncoding: 'json' })
    const inner = outer.sublevel('inner', { keyEncoding: 'hex', valueEncoding: 'view' })
    await inner.open()
    const result = await use(db, outer, inner)
    outcomes.push([result, await db.iterator({ keyEncoding: 'hex', valueEncoding: 'hex' }).all()])
    await db.close()
  }
  t.true(outcomes[0][1].length > 0)
  t.deepEqual(outcomes[0], outcomes[1])
}

const BYTES = Uint8Array.of(0, 255)

async function writeEverywhere(db, outer, inner) {
  await inner.put('ff00', BYTES)
  await inner.put('', BYTES, { sync: true })
  await outer.put('gone', {})
  await outer.del('gone')
  await outer.batch([
    { type: 'put', key: 'é', value: { a: 1 } },
    { type: 'put', key: '01', value: BYTES, sublevel: inner },
    { type: 'put', key: [1], value: 'text', keyEncoding: 'json', valueEncoding: 'utf8' },
  ])
  await inner.batch([{ type: 'put', key: 'sibling', value: 'up', sublevel: db.sublevel('other') }])
  const chain = db.batch().put('cleared', '1').put('too', '2').clear()
  chain.put('a', '1').put('b', [2], { sublevel: outer }).put('02', BYTES, { sublevel: inner }).del('a').put('c', 3)
  const { length } = chain
  await chain.write()
  return length
}

test('sublevels, encodings and chained batches', (t) => likeLevel(t, writeEverywhere))

test('a chained batch takes nothing once it is written or closed, and refuses what `level` does', (t) =>
  likeLevel(t, async (db) => {
    const codeOf = (call) => t.throws(call, { any: true }).code
    const [written, closed] = [db.batch().put('a', '1').put('b', '2'), db.batch().put('c', '3').put('d', '4')]
    const codes = [codeOf(() => written.put('e', null)), codeOf(() => written.del(undefined)), written.length]
    const ends = [written.write(), closed.close()]
    for (const batch of [written, closed])
      codes.push(
        codeOf(() => batch.put('f', '5')),
        codeOf(() => batch.del('a')),
      )
    await Promise.all(ends)
    return codes
  }))

test('an encoding may write while a batch is being encoded', (t) =>
  likeLevel(t, async (db) => {
    const inner = []
    const noting = (name) => ({ toJSON: () => inner.push(db.put(`seen ${name}`, name)) })
    await db.batch(['a', 'b', 'c'].map((key) => ({ type: 'put', key, value: noting(key), valueEncoding: 'json' })))
    await Promise.all(inner)
  }))

test('a listener or a hook at any level above sees the writes', async (t) => {
  for (const depth of [0, 1]) {
    for (const watch of [
      (level, seen) => level.on('write', (operations) => seen.push(operations.length)),
      (level, seen) => level.hooks.prewrite.add((operation) => seen.push(operation.type)),
    ]) {
      await likeLevel(t, async (...levels: [unknown, unknown, unknown]) => {
        const seen = []
        watch(levels[depth], seen)
        await writeEverywhere(...levels)
        return seen
      })
    }
  }
})

test("a subclass's own methods are called for its sublevels' writes", (t) => {
  const counting = (Base) =>
    class extends Base {
      calls = []
      put(...args) {
        this.calls.push('put')
        return super.put(...args)
      }
      _batch(...args) {
        this.calls.push('_batch')
        return super._batch(...args)
      }
    }
  const use = async (db, outer) => {
    await outer.put('a', 1)
    await outer.batch([{ type: 'del', key: 'b' }])
    await db.batch([{ type: 'del', key: 'b' }])
    return db.calls
  }
  return likeLevel(t, use, counting)
})
