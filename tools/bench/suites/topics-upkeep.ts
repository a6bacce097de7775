// The commands that look into a topic store, or take something back from it.
import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { corpus, linesFile } from '../data/corpora.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCommand } from '../timing.js'

const UNLEARNED = 100

interface Totals {
  documents: number
  selfTrained: number
}

const topics = (...rest: Argv): Argv => [...learnedLevel, 'topics', ...rest]

export async function measureUpkeep(bench: Bench, name: string): Promise<void> {
  const train = corpus(name, 'train').map((document, n) => ({ id: `document-${n}`, ...document }))
  const db = lazy(async () => {
    const path = scratch('db')
    const records = linesFile(train, (document) => JSON.stringify(document))
    await run(topics('learn', path, records, '--id-column', 'id'))
    return path
  })
  const onCopy =
    (command: (copy: string) => Promise<Argv>, documents: number): Contender =>
    async () => {
      const copy = scratch('copy')
      cpSync(await db(), copy, { recursive: true })
      const check = async (): Promise<void> => assert.deepEqual(await totalsOf(copy), { documents, selfTrained: 0 })
      return await timeCommand(await command(copy), check).finally(() => remove(copy))
    }

  await bench.race(`${name}: \`list\``, { ours: onCopy(async (copy) => topics('list', copy), train.length) })
  await bench.race(`${name}: \`lookup\` of a word`, {
    ours: async () => timeCommand(topics('lookup', await db(), 'hockey'), (found) => assert.match(found, /sport/)),
  })
  const ids = train.slice(0, UNLEARNED).map(({ id }) => id)
  await bench.race(`${name}: \`unlearn\` of ${UNLEARNED} documents`, {
    ours: onCopy(async (copy) => topics('unlearn', copy, ...ids), train.length - UNLEARNED),
  })
  const forgetting = async (copy: string): Promise<Argv> => {
    const texts = linesFile(corpus(name, 'test'), ({ text }) => text)
    await run(topics('classify', copy, texts, '--self-train'))
    assert.ok((await totalsOf(copy)).selfTrained > 0)
    return topics('forget', copy)
  }
  await bench.race(`${name}: \`forget\`, after self-training on the test set`, {
    ours: onCopy(forgetting, train.length),
  })
}

async function totalsOf(db: string): Promise<Totals> {
  const listed = (JSON.parse(await run(topics('list', db, '--json'))) as { topics: Totals[] }).topics
  const sum = (field: keyof Totals): number => listed.reduce((total, topic) => total + topic[field], 0)
  return { documents: sum('documents'), selfTrained: sum('selfTrained') }
}
