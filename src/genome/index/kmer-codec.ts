import { inspect } from 'node:util'
import { ByteBuffer } from '../../codec/bytes.js'
import { appendVarint, countVarints, sumVarints } from '../../codec/varint.js'
import type { Parts } from '../../engine/index.js'
import { StoreError } from '../../errors.js'
import type { Codec } from '../../level/codec.js'
import { spellKey, Strands } from '../sequence/strands.js'
import { appendPosition, PositionReader } from './positions.js'
import { type KmerOptions, requirePositions } from './settings.js'

/** Keys are k-mer strings. Values are lists of positions or, in a store that keeps counts, a count. */
export class KmerCodec implements Codec {
  readonly k: number
  readonly counts: boolean
  readonly strands: Strands
  private readonly text = new ByteBuffer()
  private readonly reader = new PositionReader()

  constructor({ k, canonical, counts }: Required<KmerOptions>) {
    this.k = k
    this.counts = counts
    this.strands = new Strands(k, canonical)
  }

  /** Makes the k-mer window 0 of `strands`, or throws if it is none. */
  load(kmer: unknown): void {
    if (typeof kmer !== 'string' || kmer.length !== this.k || !this.strands.loadText(kmer)) throw this.notAKmer(kmer)
  }

  /** Returns whether the key is the reverse complement of the k-mer that was given. */
  writeKey(kmer: unknown, out: ByteBuffer): boolean {
    const { strands } = this
    this.load(kmer)
    const origin = strands.originOf(0)
    strands.writeKey(origin, out)
    return origin !== 0
  }

  /** A bound is taken as written, never made canonical. It may be shorter than k, and then sorts as text does. */
  writeBound(bound: unknown, out: ByteBuffer): void {
    const { k, strands } = this
    if (typeof bound !== 'string' || bound.length > k || !strands.loadText(bound.padEnd(k, 'A')))
      throw this.notAKmer(bound)
    const start = out.length
    strands.writeKey(0, out)
    if (bound.length === k) return
    // It must fall just below its padded self: one less, and then a byte above all others.
    let at = out.length - 1
    while (at >= start && out.bytes[at] === 0) out.bytes[at--] = 0xff
    if (at < start) return void (out.length = start)
    out.bytes[at]--
    out.appendByte(0xff)
  }

  writeValue(value: unknown, out: ByteBuffer): void {
    if (this.counts) {
      if (typeof value !== 'number') requirePositions(this)
      return appendVarint(out, checkedNumber(value))
    }
    if (!Array.isArray(value) && !(ArrayBuffer.isView(value) && 'length' in value)) {
      throw new StoreError('LEVEL_INVALID_VALUE', `a value must be an array of positions, not ${shown(value)}`)
    }
    const positions = value as ArrayLike<unknown>
    for (let i = 0; i < positions.length; i++) appendPosition(out, checkedNumber(positions[i]))
  }

  readKey(source: ByteBuffer, start: number): string {
    const { text } = this
    text.length = 0
    spellKey(source.bytes, start, this.k, text)
    return text.bytes.toString('latin1', 0, this.k)
  }

  readValue({ bytes }: ByteBuffer, start: number, end: number): number[] | number {
    if (this.counts) return checkedCount(sumVarints(bytes, start, end))
    if (start === end) return []
    const { reader } = this
    reader.at = start
    const positions = [reader.next(bytes)]
    while (reader.at < end) positions.push(reader.next(bytes))
    return positions
  }

  /** How many occurrences a value, or any run of its parts, stands for. */
  countOf(source: ByteBuffer, start: number, end: number): number {
    return this.counts ? sumVarints(source.bytes, start, end) : countVarints(source.view, start, end)
  }

  /** The same for a whole value, which may be abridged. */
  countOfParts({ values: { data }, omitted }: Parts): number {
    let count = this.countOf(data, 0, data.length)
    if (omitted !== undefined) for (const weight of omitted.values()) count += weight
    return count
  }

  private notAKmer(kmer: unknown): StoreError {
    const wrongLength = typeof kmer === 'string' && kmer.length !== this.k
    const problem = wrongLength ? `it has ${kmer.length} letters` : 'it must be a string of A, C, G and T'
    return new StoreError('LEVEL_INVALID_KEY', `${shown(kmer)} is not a k-mer for k=${this.k}: ${problem}`)
  }
}

export function countOverflow(kmer: string): StoreError {
  const problem = `the counts appended to ${kmer} add up to more than 2^53 - 1`
  return new StoreError('LEVEL_INVALID_VALUE', `${problem}: put a smaller one, or delete it`)
}

function checkedCount(count: number): number {
  if (count > Number.MAX_SAFE_INTEGER) throw countOverflow('a k-mer')
  return count
}

function checkedNumber(value: unknown): number {
  if (Number.isSafeInteger(value) && (value as number) >= 0) return value as number
  throw new StoreError('LEVEL_INVALID_VALUE', `${shown(value)} is not a non-negative safe integer`)
}

function shown(value: unknown): string {
  return inspect(value, { maxStringLength: 300, maxArrayLength: 5, depth: 0, breakLength: Infinity })
}
