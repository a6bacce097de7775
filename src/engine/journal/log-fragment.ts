// A LevelDB log is cut into blocks. Each write is one or more fragments, none of which crosses a block's end. A
// fragment's header holds a checksum of its type and contents, a 16-bit length, and the type.
const BLOCK_BYTES = 1 << 15
const LENGTH = 4
export const TYPE_OFFSET = 6
export const FRAGMENT_HEADER = 7

export const WHOLE_WRITE = 1
export const FIRST = 2
export const MIDDLE = 3
export const LAST = 4

export interface Fragment {
  type: number
  /** Where the header says that its contents end, which damage may put anywhere. */
  end: number
  blockEnd: number
  /** Where the fragment after it begins. */
  next: number
}

export function fragmentAt(log: Buffer, at: number): Fragment {
  const end = at + FRAGMENT_HEADER + log.readUInt16LE(at + LENGTH)
  const blockEnd = at - (at % BLOCK_BYTES) + BLOCK_BYTES
  return { type: log[at + TYPE_OFFSET], end, blockEnd, next: blockEnd - end < FRAGMENT_HEADER ? blockEnd : end }
}
