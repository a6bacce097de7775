// Reads a LevelDB log or manifest. Each record is one or more fragments, none of which crosses the end of a block.
// A fragment's header holds a checksum of its type and contents, a 16-bit length, and the type.
import { setImmediate } from 'node:timers/promises'
import { aborted, corruption } from '../../../errors.js'
import { crcOf, storedCrc } from './coding.js'

const BLOCK_BYTES = 1 << 15
const LENGTH = 4
const TYPE = 6
const HEADER = 7
const WHOLE = 1
const FIRST = 2
const LAST = 4

/** The event loop has a turn after this many bytes. */
const TURN_BYTES = 1 << 20

/** Gives `use` the fragments of each record. A last record that a crash cut short is not damage. */
export async function readLog(
  path: string,
  log: Buffer,
  signal: AbortSignal,
  use?: (fragments: Buffer[]) => void,
): Promise<void> {
  let fragments: Buffer[] = []
  for (let at = 0; at + HEADER <= log.length;) {
    if (at % TURN_BYTES === 0) await setImmediate()
    if (signal.aborted) throw aborted()
    const type = log[at + TYPE]
    const end = at + HEADER + log.readUInt16LE(at + LENGTH)
    const blockEnd = at - (at % BLOCK_BYTES) + BLOCK_BYTES
    // After power loss, some file systems give zeros for what they never wrote.
    if (type === 0 && log.subarray(at).every((byte) => byte === 0)) return
    if (end > log.length && end <= blockEnd && !endsSooner(log, at)) return
    const inTurn = (type === WHOLE || type === FIRST) === (fragments.length === 0)
    if (!inTurn || end > Math.min(blockEnd, log.length) || crcOf(log.subarray(at + TYPE, end)) !== storedCrc(log, at)) {
      throw corruption(path, `the record at byte ${at} fails its checksum`)
    }
    fragments.push(log.subarray(at + HEADER, end))
    at = blockEnd - end < HEADER ? blockEnd : end
    if (type !== WHOLE && type !== LAST) continue
    use?.(fragments)
    fragments = []
  }
}

/** Whether a fragment that seems cut short is all there, with a damaged length. LevelDB cannot tell the two apart. */
function endsSooner(log: Buffer, at: number): boolean {
  const expected = storedCrc(log, at)
  for (let next = at + TYPE, crc = 0; next < log.length; next++) {
    crc = crcOf(log.subarray(next, next + 1), crc)
    if (crc === expected) return true
  }
  return false
}
