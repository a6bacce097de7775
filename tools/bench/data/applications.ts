// The keys of real programs, with JSON documents under them. As in `records.ts`, each set is numbered in key order.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { seededRandom } from '../../../src/models/random.js'
import { cacheFolder } from '../cache.js'
import type { Records } from './records.js'

const SIZE = 500_000
const SUBLEVELS = ['orders', 'sessions', 'users']
const SENSORS = 40
const WORDS = 'amber birch cedar dune ember fjord grove heath inlet juniper kelp loam marsh north oak pine'.split(' ')

const documents = Array.from({ length: 10_007 }, (_, n) => {
  const random = seededRandom(n)
  const word = (): string => WORDS[Math.floor(random() * WORDS.length)]
  const tags = Array.from({ length: 1 + (n % 5) }, word)
  const email = `${word()}.${word()}@example.com`
  return JSON.stringify({
    name: `${word()} ${word()}`,
    email,
    active: n % 3 > 0,
    score: Math.round(random() * 1e5),
    tags,
  })
})

/** The keys are made when the first is asked for. Each is a new string, as one that came from a request would be. */
function recordsOf(name: string, make: (random: () => number) => string[]): Records {
  let keys: Buffer[] | undefined
  const sorted = (): Buffer[] =>
    make(seededRandom(SIZE))
      .map((key) => Buffer.from(key))
      .sort((a, b) => a.compare(b))
  return {
    name,
    size: SIZE,
    key: (n) => (keys ??= sorted())[n].toString(),
    value: (n) => documents[n % documents.length],
  }
}

function uuid(random: () => number): string {
  const digit = (kind: string): number => (kind === 'x' ? random() * 16 : 8 + random() * 4)
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (kind) => Math.floor(digit(kind)).toString(16))
}

/** Random UUIDs under the prefixes of three sublevels. */
export const uuids = recordsOf('uuids', (random) =>
  Array.from({ length: SIZE }, (_, n) => `!${SUBLEVELS[n % SUBLEVELS.length]}!${uuid(random)}`),
)

/** A sensor's name and an ISO time. Readings come at uneven times, and now and then there are none for hours. */
export const times = recordsOf('times', (random) => {
  let time = Date.UTC(2026, 0, 1)
  return Array.from({ length: SIZE }, () => {
    time += 1 + Math.floor(random() * (random() < 0.0005 ? 4e7 : 1e5))
    return `sensor-${Math.floor(random() * SENSORS)}/${new Date(time).toISOString()}`
  })
})

/** This machine's own files under /usr, as the backups of as many hosts as it takes. */
export const paths = recordsOf('paths', () => {
  const list = join(cacheFolder, 'paths.txt')
  if (!existsSync(list)) {
    mkdirSync(cacheFolder, { recursive: true })
    writeFileSync(list, execFileSync('find', ['/usr', '-readable', '-type', 'f'], { maxBuffer: 2 ** 30 }))
  }
  const files = readFileSync(list, 'utf8').trimEnd().split('\n')
  return Array.from(
    { length: SIZE },
    (_, n) => `/backup/host-${Math.floor(n / files.length)}${files[n % files.length]}`,
  )
})
