import { withRoom } from '../../codec/column.js'

/** `1 + ln(count)`: repeating a word adds less and less. Nearly all counts are small. */
const DAMPED = Float64Array.from({ length: 256 }, (_, count) => 1 + Math.log(count))

export function damped(count: number): number {
  return count < DAMPED.length ? DAMPED[count] : 1 + Math.log(count)
}

/** Copies are cut from a shared array, since allocating one takes longer than filling it. */
const SLAB = 1 << 13
let slab = new Int32Array()
let slabUsed = 0

/** A bag of words: one text's distinct terms, and how often each occurs. */
export class Bag {
  size: number
  terms: Int32Array
  counts: Int32Array

  constructor(size = 0, terms: Int32Array = new Int32Array(64), counts: Int32Array = new Int32Array(64)) {
    this.size = size
    this.terms = terms
    this.counts = counts
  }

  copy(): Bag {
    const { terms, counts, size } = this
    if (2 * size > slab.length - slabUsed) [slab, slabUsed] = [new Int32Array(Math.max(SLAB, 2 * size)), 0]
    const copy = new Bag(size, slab.subarray(slabUsed, (slabUsed += size)), slab.subarray(slabUsed, (slabUsed += size)))
    for (let i = 0; i < size; i++) {
      copy.terms[i] = terms[i]
      copy.counts[i] = counts[i]
    }
    return copy
  }

  reserve(extra: number): void {
    this.terms = withRoom(this.terms, this.size + extra)
    this.counts = withRoom(this.counts, this.size + extra)
  }

  /** The number of words, repeats included. */
  length(): number {
    let length = 0
    for (let i = 0; i < this.size; i++) length += this.counts[i]
    return length
  }

  /** The Euclidean length of the damped counts. */
  norm(): number {
    let squares = 0
    for (let i = 0; i < this.size; i++) squares += damped(this.counts[i]) ** 2
    return Math.sqrt(squares)
  }

  /** 48 bits, whatever the order of the terms. `hashes` are those of the vocabulary that numbers them. */
  hash(hashes: Int32Array): number {
    const { terms, counts, size } = this
    let high = 0
    let low = 0
    for (let i = 0; i < size; i++) {
      high = (high + Math.imul(hashes[2 * terms[i]], counts[i])) | 0
      low = (low + Math.imul(hashes[2 * terms[i] + 1], counts[i])) | 0
    }
    return (high >>> 0) * 2 ** 16 + (low >>> 16)
  }

  /** Keeps only the terms that make up more than this share of the words. */
  select(minWeight: number): this {
    if (minWeight === 0) return this
    const { terms, counts, size } = this
    const threshold = minWeight * this.length()
    this.size = 0
    for (let i = 0; i < size; i++) {
      if (counts[i] <= threshold) continue
      terms[this.size] = terms[i]
      counts[this.size++] = counts[i]
    }
    return this
  }
}
