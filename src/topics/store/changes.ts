import { TopicCatalog } from '#proto/topics'
import { ByteBuffer } from '../../codec/bytes.js'
import { appendVarint } from '../../codec/varint.js'
import { BYTES_ENCODER, DELETE, type Encoder, PUT, WriteBatch } from '../../engine/index.js'
import type { TermVector, VectorSum } from '../model/vectors.js'
import type { Bag } from '../text/bag.js'
import type { Vocabulary } from '../text/vocabulary.js'
import { CATALOG_KEY, DOCUMENT_KIND, HASH_BYTES, keyPrefix, toZigzag, VECTOR_KINDS } from './layout.js'
import type { Topic, TopicList } from './topic.js'

/** Gathers the rows that take the store from some topics to others. */
export class Changes {
  private readonly batch = new WriteBatch()
  private readonly sum: VectorSum
  private prefix = new ByteBuffer()

  private readonly terms: Encoder = {
    writeKey: (term: number, out) => {
      out.append(this.prefix, 0, this.prefix.length)
      this.appendTerm(term, out)
    },
    writeValue: (value: number, out) => appendVarint(out, toZigzag(value)),
  }

  private readonly documents: Encoder = {
    writeKey: (hash: number, out) => {
      out.append(this.prefix, 0, this.prefix.length)
      out.reserve(HASH_BYTES)
      out.length = out.bytes.writeUIntBE(hash, out.length, HASH_BYTES)
    },
    writeValue: ({ terms, counts, size }: Bag, out) => {
      for (let i = 0; i < size; i++) {
        out.appendByte(this.vocabulary.terms.width(terms[i]))
        this.appendTerm(terms[i], out)
        appendVarint(out, counts[i])
      }
    },
  }

  constructor(
    private readonly vocabulary: Vocabulary,
    sum: VectorSum,
  ) {
    this.sum = sum.reserve(vocabulary.size)
  }

  /** `sample` has the documents that `after` keeps and `before` does not. */
  replace(before: Topic, after: Topic, sample?: Map<number, Bag>): void {
    for (const field of ['counts', 'guesses', 'fitted'] as const) {
      if (before[field] !== after[field])
        this.replaceVector(VECTOR_KINDS[field], after.name, before[field], after[field])
    }
    if (before.kept === after.kept) return
    this.prefix = ByteBuffer.from(keyPrefix(DOCUMENT_KIND, after.name))
    const dropped = new Set(before.kept)
    for (const hash of after.kept)
      if (!dropped.delete(hash)) this.batch.add(this.documents, PUT, hash, sample!.get(hash))
    for (const hash of dropped) this.batch.add(this.documents, DELETE, hash)
  }

  finish(catalog: TopicList): WriteBatch {
    this.batch.add(BYTES_ENCODER, PUT, CATALOG_KEY, TopicCatalog.encode(catalog).finish())
    return this.batch
  }

  private replaceVector(kind: string, topic: string, before: TermVector, after: TermVector): void {
    const { batch, sum } = this
    this.prefix = ByteBuffer.from(keyPrefix(kind, topic))
    const changed = sum.addVector(after).addVector(before, -1).take().terms
    const values = sum.addVector(after).takeAt(changed)
    for (let i = 0; i < changed.length; i++) {
      if (values[i] === 0) batch.add(this.terms, DELETE, changed[i])
      else batch.add(this.terms, PUT, changed[i], values[i])
    }
  }

  private appendTerm(term: number, out: ByteBuffer): void {
    const { data, starts } = this.vocabulary.terms
    out.append(data, starts[term], starts[term + 1])
  }
}
