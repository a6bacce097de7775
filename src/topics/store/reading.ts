import type { ByteBuffer } from '../../codec/bytes.js'
import { sumVarints } from '../../codec/varint.js'
import type { Rows, Store } from '../../engine/index.js'
import type { PackedSample } from '../model/retrain.js'
import type { TermVector } from '../model/vectors.js'
import type { Vocabulary } from '../text/vocabulary.js'
import { DOCUMENT_KIND, fromZigzag, HASH_BYTES, keyPrefix, VECTOR_KINDS } from './layout.js'
import type { Topic, TopicTotals } from './topic.js'

export function readTopic(store: Store, totals: TopicTotals, vocabulary: Vocabulary): Topic {
  const { name, documents, selfTrained, fittedDocuments } = totals
  const vector = (kind: string): TermVector => {
    const prefix = keyPrefix(kind, name)
    const terms: number[] = []
    const numbers: number[] = []
    forEachRow(store, prefix, ({ keys, values }, row) => {
      terms.push(vocabulary.numberOf(keys.data, keys.starts[row] + prefix.length, keys.starts[row + 1]))
      numbers.push(fromZigzag(sumVarints(values.data.bytes, values.starts[row], values.starts[row + 1])))
    })
    return { terms: new Int32Array(terms), values: new Float64Array(numbers) }
  }
  const kept: number[] = []
  forEachRow(store, keyPrefix(DOCUMENT_KIND, name), ({ keys }, row) => {
    kept.push(keys.data.bytes.readUIntBE(keys.starts[row + 1] - HASH_BYTES, HASH_BYTES))
  })
  const [counts, guesses, fitted] = Object.values(VECTOR_KINDS).map(vector)
  return { name, documents, selfTrained, fittedDocuments, counts, guesses, fitted, kept }
}

export function readSample(store: Store, topic: string, vocabulary: Vocabulary): PackedSample {
  const packed: number[] = []
  forEachRow(store, keyPrefix(DOCUMENT_KIND, topic), ({ values }, row) => {
    unpackDocument(values.data, values.starts[row], values.starts[row + 1], vocabulary, packed)
  })
  return new Int32Array(packed)
}

function unpackDocument(data: ByteBuffer, at: number, end: number, vocabulary: Vocabulary, packed: number[]): void {
  const { bytes } = data
  const sizeAt = packed.push(0) - 1
  const counts: number[] = []
  while (at < end) {
    const termEnd = at + 1 + bytes[at]
    packed.push(vocabulary.numberOf(data, at + 1, termEnd))
    for (at = termEnd + 1; bytes[at - 1] >= 0x80;) at++
    counts.push(sumVarints(bytes, termEnd, at))
  }
  packed[sizeAt] = counts.length
  for (const count of counts) packed.push(count)
}

function forEachRow(store: Store, prefix: Buffer, visit: (rows: Rows, row: number) => void): void {
  const scan = store.latest.scan({ range: { from: prefix, to: prefix.with(-1, 1) } })
  try {
    while (scan.next()) for (let row = scan.from; row < scan.to; row++) visit(scan.rows, row)
  } finally {
    scan.close()
  }
}
