import { createHash } from 'node:crypto'
import { ByteBuffer } from '../../../codec/bytes.js'
import { appendVarint } from '../../../codec/varint.js'
import { basesIn, type SequenceBlock } from '../../sequence/block.js'

/**
 * Tells one input from another by its bases, names and classes. Paths, compression, line lengths and the size of the
 * blocks make no difference, so a shard that reads a pipe agrees with one that reads a file.
 */
export class InputDigest {
  private readonly bases = createHash('sha256')
  private readonly records = createHash('sha256')
  private readonly pending = new ByteBuffer()
  private className: string | undefined

  /** Shards that drop different k-mers make no whole. */
  constructor(minCount = 1) {
    if (minCount > 1) this.records.update(`\t${minCount}\t`)
  }

  /** `className` is undefined where each sequence is a class. */
  add(block: SequenceBlock, className: string | undefined): void {
    const { pending } = this
    const { names } = block
    this.bases.update(block.codes)
    pending.length = 0
    // Neither kind of name has a control character.
    if (className !== this.className) pending.appendText(`\t${(this.className = className)}\n`)
    for (let record = 0; record < block.count - +block.unfinished; record++) {
      pending.append(names.data, names.starts[record], names.starts[record + 1])
      pending.appendByte(0)
      appendVarint(pending, basesIn(block, record) + (record === 0 ? block.firstOffset : 0))
    }
    this.records.update(pending.contents())
  }

  /** `earlier` is the digest of the store's loads before this one. */
  finish(earlier: Uint8Array = new Uint8Array()): Uint8Array {
    return createHash('sha256').update(earlier).update(this.bases.digest()).update(this.records.digest()).digest()
  }
}
