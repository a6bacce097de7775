import { getEventListeners } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import test from 'ava'
import { untilAborted } from '../../src/runtime/abortable.js'

const never = new Promise<never>(() => {})

async function gather(items) {
  const all = []
  for await (const item of items) all.push(item)
  return all
}

test('every item of a plain or async source comes through, and no listener stays', async (t) => {
  const { signal } = new AbortController()
  async function* later() {
    yield* [1, 2, 3]
  }
  for (const given of [signal, undefined]) {
    for (const source of [[1, Promise.resolve(2), 3], later()]) {
      t.deepEqual(await gather(untilAborted<unknown>(source, given)), [1, 2, 3])
    }
  }
  t.deepEqual(getEventListeners(signal, 'abort'), [])
})

test('an abort ends the wait for a silent source, which is told to end but not waited for', async (t) => {
  const controller = new AbortController()
  let returns = 0
  const end = () => {
    returns++
    return never
  }
  const silent = { [Symbol.asyncIterator]: () => ({ next: () => never, return: end }) }
  const reading = gather(untilAborted(silent, controller.signal))
  await setImmediate()
  controller.abort()
  await t.throwsAsync(reading, { code: 'LEVEL_ABORTED' })
  t.is(returns, 1)
  t.deepEqual(getEventListeners(controller.signal, 'abort'), [])
})

test('no item is given after an abort', async (t) => {
  const controller = new AbortController()
  const items = untilAborted([1, 2], controller.signal)
  t.is((await items.next()).value, 1)
  controller.abort()
  await t.throwsAsync(items.next(), { code: 'LEVEL_ABORTED' })
  await t.throwsAsync(gather(untilAborted([], controller.signal)), { code: 'LEVEL_ABORTED' })
})

test("a source's error comes through, and a consumer that leaves early ends the source", async (t) => {
  const { signal } = new AbortController()
  let ended = false
  async function* failing() {
    try {
      yield 1
      throw new Error('broken')
    } finally {
      await setImmediate()
      ended = true
    }
  }
  for await (const _ of untilAborted(failing(), signal)) break
  t.true(ended)
  await t.throwsAsync(gather(untilAborted(failing(), signal)), { message: 'broken' })
})
