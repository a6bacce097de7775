// Brings what searches of cached leaves will read into the processor's cache, so that their misses overlap instead of
// following one another. JavaScript has no prefetch, so these are plain loads. Use what they return, or the compiler
// drops them.
import { rowsToSearch } from './leaf.js'
import type { LeafCache } from './leaf-cache.js'
import { FLAGS, HEADER_BYTES, ROWS, TAG_WIDTH_MASK } from './leaf-format.js'
import { endIn, entryOf, keysIn, type LeafIndex, OFFSET, OUTLINE, SEGMENT, valuesIn } from './leaf-index.js'

/** With a short prefix and the buckets. */
const TYPICAL_HEADER = HEADER_BYTES + 36
const LINE = 64

/**
 * For one search: the whole leaf. Lines that are fetched together cost little more than one, and a guess at the row
 * that saved half of them was no faster, for each wrong guess is another miss in series.
 */
export function fetchLeaf(cache: LeafCache, { entries }: LeafIndex, number: number): number {
  const entry = entryOf(number)
  const segment = entries[entry | SEGMENT] - cache.oldest
  if (segment < 0) return 0
  const { bytes } = cache.segments[segment]
  const start = entries[entry | OFFSET]
  const end = start + endIn(entries[entry | OUTLINE]) + LINE
  let touched = 0
  for (let at = start; at < end; at += 4 * LINE) {
    touched ^= bytes[at] ^ bytes[(at + LINE) | 0] ^ bytes[(at + 2 * LINE) | 0] ^ bytes[(at + 3 * LINE) | 0]
  }
  return touched
}

/** More would push one another out of the cache before they were used. */
const MAX_FETCHES = 256

// The fields of a fetch. V8 knows where a module's constant array is, and reads it in a third of the instructions.
const IN_SEGMENT = 0
const AT = 1
const ITS_OUTLINE = 2
const KEY_START = 3
const KEY_END = 4
const FETCH_FIELDS = 8
const fetches = new Int32Array(MAX_FETCHES * FETCH_FIELDS)

/** Lists a search, if its leaf is cached, after `count` others. Returns how many there now are. */
export function listFetch(
  count: number,
  cache: LeafCache,
  { entries }: LeafIndex,
  number: number,
  keyStart: number,
  keyEnd: number,
): number {
  const entry = entryOf(number)
  const segment = entries[entry | SEGMENT] - cache.oldest
  const at = count << 3
  fetches[at | IN_SEGMENT] = segment
  fetches[at | AT] = entries[entry | OFFSET]
  fetches[at | ITS_OUTLINE] = entries[entry | OUTLINE]
  fetches[at | KEY_START] = keyStart
  fetches[at | KEY_END] = keyEnd
  return segment < 0 || count === MAX_FETCHES - 1 ? count : count + 1
}

/**
 * Many searches are bound by how many lines they fetch, so all the headers are fetched, and then just their rows.
 * A core runs only a few hundred instructions past a load that is waiting, so the loops that load do nothing else.
 */
export function fetchListed(count: number, cache: LeafCache, keys: DataView): number {
  const headers = touchHeaders(count, cache)
  aim(count, cache, keys)
  return headers ^ touchRows(count, cache)
}

function touchHeaders(count: number, { segments }: LeafCache): number {
  let touched = 0
  for (let at = 0; at < count << 3; at += FETCH_FIELDS) {
    const { bytes } = segments[fetches[at | IN_SEGMENT]]
    const start = fetches[at | AT]
    touched ^= bytes[start] ^ bytes[(start + TYPICAL_HEADER) | 0]
  }
  return touched
}

/** Writes five offsets over each fetch's later fields: of its bucket's tags, and both ends of its keys and its values. */
function aim(count: number, { segments }: LeafCache, keys: DataView): void {
  for (let at = 0; at < count << 3; at += FETCH_FIELDS) {
    const { view } = segments[fetches[at | IN_SEGMENT]]
    const start = fetches[at | AT]
    const outline = fetches[at | ITS_OUTLINE]
    const rows = rowsToSearch(view, start, keys, fetches[at | KEY_START], fetches[at | KEY_END])
    const rowCount = view.getUint8(start + ROWS)
    const perRow = (65536 / rowCount) | 0
    const low = Math.imul(rows & 0xff, perRow) >> 8
    const high = Math.imul(rows >> 8, perRow) >> 8
    const keysAt = keysIn(outline)
    const valuesAt = valuesIn(outline)
    const end = endIn(outline)
    fetches[at | 1] =
      start + keysAt - 1 - Math.imul(rowCount - (rows >> 8), view.getUint8(start + FLAGS) & TAG_WIDTH_MASK)
    fetches[at | 2] = start + between(keysAt, valuesAt, low)
    fetches[at | 3] = start + between(keysAt, valuesAt, high)
    fetches[at | 4] = start + between(valuesAt, end, low)
    fetches[at | 5] = start + between(valuesAt, end, high)
  }
}

function touchRows(count: number, { segments }: LeafCache): number {
  let touched = 0
  for (let at = 0; at < count << 3; at += FETCH_FIELDS) {
    const { bytes } = segments[fetches[at | IN_SEGMENT]]
    touched ^= bytes[fetches[at | 1]] ^ bytes[fetches[at | 2]] ^ bytes[fetches[at | 3]]
    touched ^= bytes[fetches[at | 4]] ^ bytes[fetches[at | 5]]
  }
  return touched
}

/** The offset `share` 256ths of the way from one to another. */
function between(from: number, to: number, share: number): number {
  return (from + (Math.imul(to - from, share) >> 8)) | 0
}
