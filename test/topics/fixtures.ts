import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { seededRandom } from '../../src/models/random.js'
import { Topics } from '../../src/topics/topics.js'
import { MAIN } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'

export const NEWS = [
  { topic: 'sport', text: 'The striker scored two goals, and the keeper saved a penalty today' },
  { topic: 'sport', text: 'Our team won the match with a late goal' },
  { topic: 'food', text: 'Simmer the onions in butter, then add "fresh" garlic today' },
  { topic: 'food', text: 'Bake the bread; serve it with butter at the café' },
  { topic: 'space', text: 'The rocket carried a telescope into orbit today' },
  { topic: 'space', text: 'Astronauts saw the comet from orbit' },
]

/** A store that is closed when the test ends. */
export async function topicsOf(t, documents = NEWS, options = {}) {
  const topics = new Topics(scratchPath(), options)
  t.teardown(() => topics.close())
  await topics.learn(documents)
  return topics
}

export async function reopened(t, topics, options = {}) {
  await topics.close()
  const again = new Topics(topics.location, options)
  t.teardown(() => again.close())
  await again.open()
  return again
}

export const answers = (topics, documents) => documents.map(({ text }) => topics.classify(text))

/** Starts a `topics` command, which is killed when the test ends. */
export function start(t, ...args) {
  const child = spawn(process.execPath, [MAIN, 'topics', ...args])
  t.teardown(() => child.kill('SIGKILL'))
  const ended = Promise.all([text(child.stderr), once(child, 'exit')]).then(([stderr, [status]]) => ({
    status,
    stderr,
  }))
  return { child, ended }
}

export function fileWith(content, name = 'labelled.txt') {
  const path = scratchPath(name)
  writeFileSync(path, content)
  return path
}

/** The files, at any depth, that hold one of the words. */
export function filesWith(folder, words) {
  return readdirSync(folder, { recursive: true }).filter((name) => {
    const path = join(folder, name)
    return statSync(path).isFile() && words.some((word) => readFileSync(path).includes(word))
  })
}

export async function collect(items) {
  const all = []
  for await (const item of items) all.push(item)
  return all
}

/** Topics whose words overlap: `signal` of each text's twelve words come from its topic's own 150. */
export function madeUpCorpus(names, each, seed, signal = 0.3) {
  const random = seededRandom(seed)
  const pick = (count) => Math.floor(random() * count)
  const word = (topic) => `${random() < signal ? topic : names[pick(names.length)]}${pick(150)}x`
  return names.flatMap((topic) =>
    Array.from({ length: each }, () => ({ topic, text: Array.from({ length: 12 }, () => word(topic)).join(' ') })),
  )
}

/** The topic lies in one rare word, among many that lean the same way only as a group. Counts overrate the group. */
export function trickyCorpus(each, seed) {
  const random = seededRandom(seed)
  return ['alpha', 'beta'].flatMap((topic, side) =>
    Array.from({ length: each }, () => {
      const style = random() < 0.85 ? side : 1 - side
      const chorus = Array.from({ length: 25 }, () => `style${style}n${Math.floor(random() * 30)}x`)
      return { topic, text: `${topic}${Math.floor(random() * 12)}x ${chorus.join(' ')}` }
    }),
  )
}
