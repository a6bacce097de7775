// Text records, numbered in key order, so that any answer can be checked from its number alone.
import { seededRandom } from '../../../src/models/random.js'

export interface Records {
  name: string
  /** How many a full store holds. */
  size: number
  key: (n: number) => string
  value: (n: number) => string
}

/** Printable values that compress to about half, as db_bench's do. A prime number of them are used in turn. */
function values(length: number, variety: number): (n: number) => string {
  const random = seededRandom(length)
  const fragment = (): string =>
    Buffer.alloc(50)
      .map(() => 32 + random() * 95)
      .toString()
      .repeat(2)
  const make = (): string => Array.from({ length: length / 100 }, fragment).join('')
  let pool: string[] | undefined
  return (n) => (pool ??= Array.from({ length: variety }, make))[n % variety]
}

export function digits(n: number, width = 16): string {
  return String(n).padStart(width, '0')
}

/** Building a string by concatenation leaves a tree, which the first engine call would be charged for flattening. */
function flat(key: string): string {
  return Buffer.from(key).toString()
}

/** db_bench's records: 16 digits and 100 bytes. */
export const numbered: Records = {
  name: 'numbered',
  size: 1_000_000,
  key: (n) => flat(digits(n)),
  value: values(100, 10_007),
}

const SHOPS = ['books', 'garden-and-outdoors', 'music', 'toys-and-games']

/** About 100 bytes of key, in which long shared stretches alternate with short telling ones. */
export const urls: Records = {
  ...numbered,
  name: 'urls',
  size: 300_000,
  key(n) {
    const shop = `${digits(n >> 14, 3)}/departments/${SHOPS[(n >> 12) & 3]}`
    return flat(`https://www.example.com/catalogue/regions/${shop}/products/${digits(n >> 3, 7)}/reviews?page=${n & 7}`)
  },
}

export const large: Records = { ...numbered, name: 'large', size: 2000, value: values(100_000, 23) }

export const huge: Records = { ...numbered, name: 'huge', size: 200, value: values(1_000_000, 5) }

/** The numbers under `count`, shuffled. */
export function shuffled(count: number): number[] {
  const random = seededRandom(count)
  const order = ascending(count)
  for (let i = count - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1))
    ;[order[i], order[j]] = [order[j], order[i]]
  }
  return order
}

export function ascending(count: number): number[] {
  return Array.from({ length: count }, (_, n) => n)
}
