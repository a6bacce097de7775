import { ByteBuffer } from '../../codec/bytes.js'
import { type Records, withTop } from '../index/records.js'
import { MAX_K } from '../sequence/strands.js'
import type { Criteria } from './criteria.js'
import { NEWLINE, writeCount } from './lines.js'

/** Writes `KMER COUNT` straight from sorted records, where neither classes nor writes call for rows to be made. */
export class RecordLines {
  private readonly key = new ByteBuffer(Math.ceil(MAX_K / 4))

  constructor(
    private readonly k: number,
    private readonly bounds: Pick<Criteria, 'lower' | 'upper'>,
    private readonly out: ByteBuffer,
  ) {}

  /** `order` lists `count` records of one bin, sorted by key. */
  addBin(bin: number, records: Records, order: Int32Array, count: number): void {
    const { k, key, out } = this
    const { lower, upper } = this.bounds
    const { words, keyWords } = records
    for (let from = 0, to = 1; from < count; from = to++) {
      const record = order[from]
      while (to < count && records.compare(record, order[to]) === 0) to++
      if (to - from < lower || to - from > upper) continue
      key.view.setInt32(0, withTop(words[record], bin))
      for (let word = 1; word < keyWords; word++) key.view.setInt32(4 * word, words[record + word])
      writeCount(key.bytes, 0, k, to - from, out)
      out.appendByte(NEWLINE)
    }
  }
}
