import { strict as assert } from 'node:assert'
import { basesIn } from '../../../src/genome/sequence/block.js'

/** Joins blocks into records and their text, and checks what each block says about itself. */
export class Gathered {
  records = []
  text = []
  open = false

  add(block) {
    assert(block.count > 0)
    assert.equal(block.codes.length, block.starts[block.count])
    assert.equal(block.firstRecord, this.records.length - (this.open ? 1 : 0))
    assert.equal(block.firstOffset, this.open ? this.records.at(-1).sequence.length : 0)
    assert.equal(block.firstOffset > 0, this.open)
    for (let i = 0; i < block.count; i++) {
      const name = block.names.copy(i).toString()
      if (this.open) assert.equal(name, this.records.at(-1).name)
      else {
        this.records.push({ name, sequence: '' })
        this.text.push(Buffer.alloc(0))
      }
      const end = block.starts[i] + basesIn(block, i)
      const letters = block.codes.slice(block.starts[i], end).map((code) => 'ACGTN'.charCodeAt(code))
      this.records.at(-1).sequence += Buffer.from(letters).toString()
      if (block.text) this.text.push(Buffer.concat([this.text.pop(), block.text.copy(i)]))
      this.open = block.unfinished && i === block.count - 1
      if (!this.open) assert.equal(block.codes[end], 4)
    }
  }
}
