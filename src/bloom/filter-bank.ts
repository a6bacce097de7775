const BLOCK_BYTES = 64
const BLOCK_BITS = 512

/** A 32-bit load, shifted by up to seven, still covers this many lanes. */
export const MAX_GROUP_WIDTH = 25

/** So many probes cost less than one mispredicted exit. */
const UNBRANCHED_PROBES = 6

/** V8 checks an array again on every turn of a loop, so a bank of this many probes, as tables have, is read without one. */
const UNROLLED_PROBES = 5

/** Large allocations start 16 bytes into a page on glibc, so this lead puts each block on a cache line. */
const ALIGNMENT_LEAD = 48

export interface BankShape {
  /** How many 512-bit blocks the bank has. */
  blocks: number
  /** Bits set for each key in each lane. */
  probes: number
  /** How many neighbouring lanes share a key's block: 1 to `MAX_GROUP_WIDTH`. */
  groupWidth: number
}

/**
 * Bloom filters for any number of classes ("lanes") in one bit array.
 *
 * A key's hash picks a cache line and some bit positions in it, and lane `n` of a group uses those positions shifted
 * by `n`. So one probe answers for a whole group, and every lane has the same error rate whatever its share of the
 * keys. Hashes are the two words of `hashBytes`.
 */
export class FilterBank {
  /** The bits as they are stored. */
  readonly bits: Uint8Array
  private readonly view: DataView
  private readonly probes: number
  private readonly groupWidth: number
  private readonly blockScale: number
  private readonly positions: number

  /** `memory` comes from `allocate`, possibly on another thread. */
  constructor(
    readonly shape: BankShape,
    memory: ArrayBufferLike = FilterBank.allocate(shape, ArrayBuffer),
  ) {
    this.bits = new Uint8Array(memory, ALIGNMENT_LEAD, shape.blocks * BLOCK_BYTES)
    this.view = new DataView(memory, ALIGNMENT_LEAD)
    this.probes = shape.probes
    this.groupWidth = shape.groupWidth
    this.blockScale = shape.blocks / 2 ** 32
    this.positions = BLOCK_BITS + 1 - shape.groupWidth
  }

  /** The shape for this many (key, lane) pairs. Blocking makes the best probe count lower than the classic ln 2. */
  static shapeFor(entries: number, bitsPerEntry: number, groupWidth: number): BankShape {
    const blocks = Math.max(1, Math.ceil((entries * bitsPerEntry) / BLOCK_BITS))
    return { blocks, probes: Math.max(1, Math.round(bitsPerEntry * 0.55 + 0.4)), groupWidth }
  }

  static byteLength(shape: Pick<BankShape, 'blocks'>): number {
    return shape.blocks * BLOCK_BYTES
  }

  static allocate(shape: Pick<BankShape, 'blocks'>, Memory: new (bytes: number) => ArrayBufferLike): ArrayBufferLike {
    return new Memory(ALIGNMENT_LEAD + FilterBank.byteLength(shape) + 4)
  }

  add(low: number, high: number, lane: number): void {
    const { probes, groupWidth } = this
    const group = lane < groupWidth ? 0 : (lane / groupWidth) | 0
    const shift = lane - group * groupWidth
    const block = this.blockOf(low, group)
    high = firstProbe(high, group)
    if (probes !== UNROLLED_PROBES) {
      for (let i = 0; i < probes; i++) this.setBit(block, shift, (high = nextProbe(high)))
      return
    }
    this.setBit(block, shift, (high = nextProbe(high)))
    this.setBit(block, shift, (high = nextProbe(high)))
    this.setBit(block, shift, (high = nextProbe(high)))
    this.setBit(block, shift, (high = nextProbe(high)))
    this.setBit(block, shift, nextProbe(high))
  }

  /** Whether the lane may hold the key. */
  has(low: number, high: number, lane: number): boolean {
    const { groupWidth } = this
    const group = lane < groupWidth ? 0 : (lane / groupWidth) | 0
    return this.probe(low, high, group, lane - group * groupWidth) !== 0
  }

  /** The same as 1 or 0, for lane `shift` of a group. It has no early exit, so successive calls' cache misses overlap. */
  probe(low: number, high: number, group: number, shift: number): number {
    const { probes } = this
    const block = this.blockOf(low, group)
    high = firstProbe(high, group)
    let all = 1
    if (probes !== UNROLLED_PROBES) {
      for (let i = 0; i < probes; i++) all &= this.bitsFrom(block, shift, (high = nextProbe(high)))
      return all
    }
    all &= this.bitsFrom(block, shift, (high = nextProbe(high)))
    all &= this.bitsFrom(block, shift, (high = nextProbe(high)))
    all &= this.bitsFrom(block, shift, (high = nextProbe(high)))
    all &= this.bitsFrom(block, shift, (high = nextProbe(high)))
    return all & this.bitsFrom(block, shift, nextProbe(high))
  }

  /** Starts to fetch the block of a key's first group. Use the result, or the compiler drops the load. */
  touch(low: number): number {
    const block = this.blockOf(low, 0)
    // Memory that the allocator has used before is not aligned, and a block then lies in two cache lines.
    return this.bits[block] ^ this.bits[block | (BLOCK_BYTES - 1)]
  }

  /** The lanes of a group that may hold the key: bit `n` stands for lane `group * groupWidth + n`. */
  lanesOf(low: number, high: number, group: number): number {
    const { view, probes } = this
    const block = this.blockOf(low, group)
    high = firstProbe(high, group)
    let lanes = (1 << this.groupWidth) - 1
    for (let i = 0; i < probes && (i < UNBRANCHED_PROBES || lanes !== 0); i++) {
      high = nextProbe(high)
      const bit = this.positionOf(high)
      // A load that ran past the block would fetch a second cache line.
      const byte = Math.min(bit >> 3, BLOCK_BYTES - 4)
      lanes &= view.getInt32(block + byte, true) >>> (bit - 8 * byte)
    }
    return lanes
  }

  private setBit(block: number, shift: number, hash: number): void {
    const bit = (this.positionOf(hash) + shift) | 0
    this.bits[(block + (bit >> 3)) | 0] |= 1 << (bit & 7)
  }

  /** The probed bit is the lowest of the result. */
  private bitsFrom(block: number, shift: number, hash: number): number {
    const bit = (this.positionOf(hash) + shift) | 0
    return this.bits[(block + (bit >> 3)) | 0] >> (bit & 7)
  }

  private blockOf(low: number, group: number): number {
    return ((((low + Math.imul(group, 0x9e3779b1)) >>> 0) * this.blockScale) | 0) * BLOCK_BYTES
  }

  private positionOf(hash: number): number {
    return Math.imul(hash >>> 16, this.positions) >>> 16
  }
}

/** Two groups of one key may meet in one block, and must not then use the same bits. */
function firstProbe(high: number, group: number): number {
  return (high + Math.imul(group, 0x85ebca77)) | 0
}

function nextProbe(hash: number): number {
  return (Math.imul(hash, 0x2c9277b5) + 0x2f0b4c47) | 0
}
