// Reads the log of a LevelDB database whose every write is one put. LevelDB's own recovery will not do: it skips
// damaged records without a word, takes a damaged length for the end of the log, and then deletes the evidence.
// The fragments' checksums go unread, because each record has its own.
import { MAX_VARINT, sumVarints } from '../../codec/varint.js'
import { FIRST, FRAGMENT_HEADER, fragmentAt, LAST, MIDDLE, WHOLE_WRITE } from './log-fragment.js'
import { KEY_BYTES } from './record.js'

/** A write begins with LevelDB's sequence number, count and type. Its key and value follow, each after its length. */
const WRITE_HEADER = 13
const SEQUENCE_BYTES = 8
/** What follows the sequence number in each of our writes: a count of one, "put", and the length of the key. */
const WRITE_MARK = Buffer.of(1, 0, 0, 0, 1, KEY_BYTES)

export interface LoggedPut {
  key: Buffer
  value: Buffer
  /** The offset in the log of the write after it. */
  end: number
}

/** The put that begins at an offset. One that the log's end cuts short was never acknowledged, or never synced. */
export function putAt(log: Buffer, at: number): LoggedPut | 'cut short' | 'damaged' {
  const fragments: Buffer[] = []
  while (at + FRAGMENT_HEADER <= log.length) {
    const { type, end, blockEnd, next } = fragmentAt(log, at)
    const [ending, goingOn] = fragments.length === 0 ? [WHOLE_WRITE, FIRST] : [LAST, MIDDLE]
    if (type === ending ? end > blockEnd : type !== goingOn || end !== blockEnd) return 'damaged'
    fragments.push(log.subarray(at + FRAGMENT_HEADER, end))
    at = next
    if (type !== ending || end > log.length) continue
    const write = fragments.length === 1 ? fragments[0] : Buffer.concat(fragments)
    const { key, value, length } = split(write)
    return length === write.length ? { key, value, end: at } : 'damaged'
  }
  // A write states its own length, which tells one that was cut short from one whose header is damaged.
  const rest = Buffer.concat(fragments)
  return split(rest).length <= rest.length ? 'damaged' : 'cut short'
}

/** The offsets after `at` at which a write seems to begin, for finding the way again after damage. */
export function* likelyStarts(log: Buffer, at: number): Generator<number> {
  const lead = FRAGMENT_HEADER + SEQUENCE_BYTES
  for (let mark = at + lead; (mark = log.indexOf(WRITE_MARK, mark + 1)) >= 0;) yield mark - lead
}

/** `length` is what the whole write should have. It exceeds that of a write which is cut short. */
function split(write: Buffer): { key: Buffer; value: Buffer; length: number } {
  const [keyStart, keyEnd] = fieldAt(write, WRITE_HEADER)
  const [valueStart, valueEnd] = fieldAt(write, keyEnd)
  return { key: write.subarray(keyStart, keyEnd), value: write.subarray(valueStart, valueEnd), length: valueEnd }
}

function fieldAt(write: Buffer, at: number): [start: number, end: number] {
  const lengthBytes = write.subarray(at, at + MAX_VARINT).findIndex((byte) => byte < 0x80) + 1
  const start = at + lengthBytes
  return [start, lengthBytes === 0 ? Infinity : start + sumVarints(write, at, start)]
}
