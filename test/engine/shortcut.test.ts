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
