import type { ByteBuffer } from '../../codec/bytes.js'
import { RECORD_HEADER } from '../journal/record.js'
import { keyEndAt, ROW_HEADER, rowEndAt, tagAt, writeRowHeader } from '../rows/row-log.js'
import { DELETE, PUT } from '../rows/rows.js'
import type { Stamps } from '../version/layer.js'

/** Makes `stamped` a copy of an unsealed record whose values each begin with their stamp. */
export function withStamps(record: ByteBuffer, stamps: Stamps, stamped: ByteBuffer): ByteBuffer {
  const { view, length } = record
  stamped.length = RECORD_HEADER
  for (let row = RECORD_HEADER; row < length; row = rowEndAt(view, row)) {
    const tag = tagAt(view, row)
    const stamp = tag === PUT ? stamps.put : tag === DELETE ? stamps.delete : stamps.append
    const keyEnd = keyEndAt(view, row)
    const end = rowEndAt(view, row)
    const copy = stamped.length
    stamped.append(record, row, keyEnd)
    stamped.appendArray(stamp)
    stamped.append(record, keyEnd, end)
    writeRowHeader(
      stamped.view,
      copy,
      tag === DELETE ? PUT : tag,
      keyEnd - row - ROW_HEADER,
      stamp.length + end - keyEnd,
    )
  }
  return stamped
}
