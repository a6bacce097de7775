// Reads a LevelDB log or manifest, and verifies the checksum of each fragment.
import { setImmediate } from 'node:timers/promises'
import { aborted, corruption } from '../../../errors.js'
import { FIRST, FRAGMENT_HEADER, fragmentAt, LAST, TYPE_OFFSET, WHOLE_WRITE } from '../../journal/log-fragment.js'
import { crcOf, storedCrc } from './coding.js'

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
  for (let at = 0; at + FRAGMENT_HEADER <= log.length;) {
    if (at % TURN_BYTES === 0) await setImmediate()
    if (signal.aborted) throw aborted()
    const { type, end, blockEnd, next } = fragmentAt(log, at)
    // After power loss, some file systems give zeros for what they never wrote.
    if (type === 0 && log.subarray(at).every((byte) => byte === 0)) return
    if (end > log.length && end <= blockEnd && !endsSooner(log, at)) return
    const inTurn = (type === WHOLE_WRITE || type === FIRST) === (fragments.length === 0)
    if (
      !inTurn ||
      end > Math.min(blockEnd, log.length) ||
      crcOf(log.subarray(at + TYPE_OFFSET, end)) !== storedCrc(log, at)
    ) {
      throw corruption(path, `the record at byte ${at} fails its checksum`)
    }
    fragments.push(log.subarray(at + FRAGMENT_HEADER, end))
    at = next
    if (type !== WHOLE_WRITE && type !== LAST) continue
    use?.(fragments)
    fragments = []
  }
}

/** Whether a fragment that seems cut short is all there, with a damaged length. LevelDB cannot tell the two apart. */
function endsSooner(log: Buffer, at: number): boolean {
  const expected = storedCrc(log, at)
  for (let next = at + TYPE_OFFSET, crc = 0; next < log.length; next++) {
    crc = crcOf(log.subarray(next, next + 1), crc)
    if (crc === expected) return true
  }
  return false
}
