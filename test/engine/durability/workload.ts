// A seeded list of writes, and a model of what a store holds after any number of them.
import { createHash } from 'node:crypto'
import { seededRandom } from '../../../src/models/random.js'

const CLASSES = ['a', 'b', 'c']

/** Step `number` of a workload. It depends on no other, so a writer can take up the list anywhere. */
export function stepOf({ seed, keys = 12, valueBytes = 30, rareShare = 0.2, syncShare = 0.2 }, number) {
  const random = seededRandom(createHash('md5').update(`${seed} ${number}`).digest().readInt32LE())
  const pick = (choices) => choices[Math.floor(random() * choices.length)]
  const key = () => `key-${Math.floor(random() * keys)}`
  const value = () => `<${number}>`.padEnd(random() * random() * 2 * valueBytes, '.')
  if (random() < rareShare) {
    const entries = [...new Map([key(), key()].sort().map((name) => [name, value()]))]
    return { type: pick(['flush', 'compact', 'compactRange', 'removeClass', 'import']), name: pick(CLASSES), entries }
  }
  const write = () =>
    pick([
      { type: 'put', key: key(), value: value() },
      { type: 'del', key: key() },
      { type: 'put', key: key(), value: value(), append: true },
      { type: 'put', key: key(), value: value(), append: true, class: pick(CLASSES) },
    ])
  // The last write makes every batch's effect its own, and shows any that is applied twice.
  const operations = [write(), write(), write(), { type: 'put', key: 'steps', value: `${number},`, append: true }]
  return { type: 'batch', operations, sync: random() < syncShare }
}

/** Resolves to whether the step has made itself, and all before it, safe from power loss. */
export async function perform(db, { type, operations, sync, name, entries }) {
  if (type === 'batch') await db.batch(operations, { sync })
  else if (type === 'import') await db.import(sourceOf(entries))
  else if (type === 'compactRange') await db.compactRange(entries[0][0], entries.at(-1)[0])
  else if (type !== 'removeClass') await db[type]()
  else if (db.classes().includes(name)) await db.removeClass(name)
  else return false
  return type !== 'batch' || sync
}

function sourceOf(entries) {
  const left = entries.map((entry) => entry.map((text) => Buffer.from(text)))
  return { iterator: () => ({ nextv: async () => left.splice(0), close: async () => {} }) }
}

export class Model {
  steps = 0
  parts = new Map<string, { value; class? }[]>()
  classes = new Set<string>()

  constructor(workload) {
    this.workload = workload
  }

  advanceTo(steps) {
    while (this.steps < steps) {
      const { type, operations = [], name, entries } = stepOf(this.workload, this.steps++)
      if (type === 'import') for (const [key, value] of entries) this.parts.set(key, [{ value }])
      if (type === 'removeClass' && this.classes.delete(name)) {
        for (const [key, parts] of this.parts)
          this.parts.set(
            key,
            parts.filter((part) => part.class !== name),
          )
      }
      for (const operation of operations) {
        if (!operation.append || !this.parts.has(operation.key)) this.parts.set(operation.key, [])
        if (operation.type === 'put') this.parts.get(operation.key).push(operation)
        if (operation.class) this.classes.add(operation.class)
      }
    }
    return this
  }

  /** Advances to the first number of steps, from `least` to `most`, that gives these contents. Throws if none does. */
  explain(contents, least, most) {
    for (let steps = least; steps <= most; steps++) if (this.advanceTo(steps).contents === contents) return steps
    throw new Error(`the store is not as ${least} to ${most} steps would leave it: ${contents.slice(0, 2000)}`)
  }

  get contents() {
    const entriesOf = (name) =>
      [...this.parts.keys()].sort().flatMap((key) => {
        const parts = this.parts.get(key).filter((part) => name === undefined || part.class === name)
        return parts.length > 0 ? [[key, parts.map(({ value }) => value).join('')]] : []
      })
    return JSON.stringify([undefined, ...[...this.classes].sort()].map((name) => [name, entriesOf(name)]))
  }
}

/** Everything in a store, in the form of `Model.contents`. Lookups must agree with iterators. */
export async function contentsOf(db) {
  await db.open()
  const contents = []
  for (const name of [undefined, ...db.classes().sort()]) {
    const entries = await db.iterator({ class: name }).all()
    const missed = entries.find(([key, value]) => String(db.getSync(key, { class: name })) !== String(value))
    if (missed) throw new Error(`a lookup of ${missed[0]} disagrees with the iterator`)
    contents.push([name, entries])
  }
  return JSON.stringify(contents)
}

/** The same for a database that is closed afterwards. */
export function contentsOnce(db) {
  return contentsOf(db).finally(() => db.close())
}
