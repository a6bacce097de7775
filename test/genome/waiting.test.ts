// Calls that are aborted, or whose store is closed, while they wait for their caller or for a pipe.
import { open } from 'node:fs/promises'
import test from 'ava'
import { namedPipe, onLinux } from '../cli/pipes.js'
import { randomBases } from '../support/dna.js'
import { storeOf } from './classify/genomes.js'

const genome = randomBases(100, 1)
const never = new Promise(() => {})

async function drain(chunks) {
  for await (const _ of chunks);
}

/** Gives one item, and then calls `onWait` and never goes on. */
async function* stalling(item, onWait) {
  yield item
  onWait()
  await never
}

/** `start` makes a call, and resolves the `waiting` that it is given once the call is stuck. */
async function endsAtAbortOrClose(t, start) {
  for (const closes of [false, true]) {
    const db = await storeOf(t, { genome })
    const controller = new AbortController()
    let call
    await new Promise((waiting) => (call = start(db, { signal: controller.signal }, waiting)))
    const refused = t.throwsAsync(call, { code: 'LEVEL_ABORTED' })
    await (closes ? db.close() : controller.abort())
    await refused
    await db.open()
    t.deepEqual(db.classes(), ['genome'])
  }
}

const READERS = {
  index: (db, source, options) => db.index(source, options),
  query: (db, source, options) => drain(db.query({ sequences: source }, options)),
  classifyFiles: (db, source, options) => db.classifyFiles([source], options),
  'paired classifyFiles': (db, source, options) =>
    db.classifyFiles([[{ sequence: genome }], source], { ...options, paired: true }),
}

for (const [name, read] of Object.entries(READERS)) {
  test(`${name} stops waiting for its records`, (t) =>
    endsAtAbortOrClose(t, (db, options, waiting) => read(db, stalling({ sequence: genome }, waiting), options)))

  onLinux(`${name} stops waiting for a silent pipe`, (t) =>
    endsAtAbortOrClose(t, (db, options, waiting) => {
      const pipe = namedPipe()
      const writer = open(pipe, 'w')
      t.teardown(async () => (await writer).close())
      void writer.then(waiting)
      return read(db, pipe, options)
    }),
  )
}

test('query stops waiting for its k-mers', (t) =>
  endsAtAbortOrClose(t, (db, options, waiting) =>
    drain(db.query({ kmers: stalling([genome.slice(0, 31)], waiting) }, options)),
  ))

test('classifyFiles stops waiting for onLines', (t) =>
  endsAtAbortOrClose(t, (db, options, waiting) => {
    const onLines = () => {
      waiting()
      return never
    }
    return db.classifyFiles([[{ sequence: genome }]], { ...options, onLines })
  }))
