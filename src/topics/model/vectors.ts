/** Values for some of the terms of a vocabulary, in no particular order. */
export interface TermVector {
  terms: Int32Array
  values: Float64Array
}

export const EMPTY: TermVector = { terms: new Int32Array(), values: new Float64Array() }

/** Adds up sparse vectors in time proportional to their entries. */
export class VectorSum {
  private sums = new Float64Array()
  private present = new Uint8Array()
  private terms = new Int32Array()
  private size = 0

  constructor(vocabularySize = 0) {
    this.reserve(vocabularySize)
  }

  /** Makes room for a vocabulary that has grown. The sum must be empty. */
  reserve(vocabularySize: number): this {
    if (vocabularySize <= this.sums.length) return this
    const room = Math.max(vocabularySize, 2 * this.sums.length)
    this.sums = new Float64Array(room)
    this.present = new Uint8Array(room)
    this.terms = new Int32Array(room + 1)
    return this
  }

  add(term: number, value: number): void {
    this.sums[term] += value
    this.terms[this.size] = term
    this.size += 1 - this.present[term]
    this.present[term] = 1
  }

  addVector({ terms, values }: TermVector, scale = 1): this {
    for (let i = 0; i < terms.length; i++) this.add(terms[i], scale * values[i])
    return this
  }

  at(term: number): number {
    return this.sums[term]
  }

  /** Returns the sum, less its zeros, and starts again. */
  take(): TermVector {
    const { sums, present, size } = this
    const terms = new Int32Array(size)
    const values = new Float64Array(size)
    let kept = 0
    for (let i = 0; i < size; i++) {
      const term = this.terms[i]
      terms[kept] = term
      values[kept] = sums[term]
      kept += +(sums[term] !== 0)
      sums[term] = present[term] = 0
    }
    this.size = 0
    return { terms: terms.subarray(0, kept), values: values.subarray(0, kept) }
  }
}
