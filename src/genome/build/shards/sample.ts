// Samples of a load that depend on its contents alone, never on how it was divided among blocks and threads.
import { withRoom } from '../../../codec/column.js'
import { mix } from '../../../codec/hash.js'
import { FEATURE_BITS } from '../../../models/root.js'
import { task } from '../../../runtime/task.js'
import { type Chunk, joinedCodes, keptStrands } from '../../sequence/chunks.js'

const GOLDEN = 0x9e3779b1

/**
 * Keeps the features of the distinct items whose hashes begin with `level` zero bits, `level` being the lowest at which
 * they fit. That comes to the same whatever the order of the items.
 */
export class HashSample {
  level = 0
  private size = 0
  /** An open-addressed set of pairs: a hash, and its feature plus one. */
  private readonly slots: Int32Array

  /** `capacity` is a power of two. */
  constructor(private readonly capacity: number) {
    this.slots = new Int32Array(4 * capacity)
  }

  /** How many items each of those kept stands for. */
  get weight(): number {
    return 2 ** this.level
  }

  /** `pairs` alternates hashes and features. */
  add(pairs: Int32Array): void {
    for (let at = 0; at < pairs.length; at += 2) {
      if (Math.clz32(pairs[at]) >= this.level) this.insert(pairs[at], pairs[at + 1] + 1)
      while (this.size > this.capacity) this.halve()
    }
  }

  /** In rising order. */
  features(): Int32Array {
    const { slots } = this
    const features = new Int32Array(this.size)
    for (let at = 1, count = 0; at < slots.length; at += 2) if (slots[at] !== 0) features[count++] = slots[at] - 1
    return features.sort()
  }

  private insert(hash: number, tag: number): void {
    const { slots } = this
    let at = 2 * (Math.imul(hash ^ tag, GOLDEN) >>> Math.clz32(this.capacity))
    for (; slots[at + 1] !== 0; at = (at + 2) & (slots.length - 1)) {
      if (slots[at] === hash && slots[at + 1] === tag) return
    }
    slots[at] = hash
    slots[at + 1] = tag
    this.size++
  }

  private halve(): void {
    const old = this.slots.slice()
    this.slots.fill(0)
    this.size = 0
    this.level++
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] !== 0 && Math.clz32(old[at]) >= this.level) this.insert(old[at], old[at + 1])
    }
  }
}

export interface SampleInput {
  k: number
  canonical: boolean
  chunk: Chunk
  /** How many codes of the load come before the chunk's. */
  offset: number
  /** A number for the class of the chunk's first sequence, and what each further sequence adds to it. */
  firstClass: number
  classStep: number
  rowLevel: number
  windowLevel: number
}

/** Pairs for `HashSample.add`. */
export interface BlockSample {
  /** Hashed by k-mer and class, so that all the windows of one row are taken or none. */
  rows: Int32Array
  /** Hashed by their place in the input. */
  windows: Int32Array
}

class Pairs {
  private words: Int32Array = new Int32Array(0)
  private length = 0

  push(hash: number, firstWord: number): void {
    const words = (this.words = withRoom(this.words, this.length + 2))
    words[this.length++] = hash
    words[this.length++] = firstWord >>> (32 - FEATURE_BITS)
  }

  take(): Int32Array {
    const taken = this.words.slice(0, this.length)
    this.length = 0
    return taken
  }
}

const [rows, windows] = [new Pairs(), new Pairs()]

function sampleBlock(input: SampleInput): BlockSample {
  const { chunk, classStep, rowLevel, windowLevel } = input
  const strands = keptStrands(input.k, input.canonical)
  const codes = joinedCodes(chunk)
  const count = strands.loadCodes(codes, codes.length)
  const { origins, keyWords } = strands
  const { starts } = chunk
  const carried = chunk.overlap.length
  const firstOffset = input.offset | 0
  const firstClass = input.firstClass | 0
  for (let i = 0, sequence = 0; i < count; i++) {
    const origin = origins[i]
    const offset = strands.offsetOf(origin) - carried
    while (offset >= starts[sequence + 1]) sequence++
    const firstWord = strands.keyWord(origin, 0)
    let rowHash = mix(Math.imul(firstClass + classStep * sequence + 1, GOLDEN) ^ firstWord)
    for (let word = 1; word < keyWords; word++) rowHash = mix(rowHash ^ strands.keyWord(origin, word))
    const windowHash = mix((firstOffset + offset) | 0)
    if (Math.clz32(rowHash) >= rowLevel) rows.push(rowHash, firstWord)
    if (Math.clz32(windowHash) >= windowLevel) windows.push(windowHash, firstWord)
  }
  return { rows: rows.take(), windows: windows.take() }
}

export const sampleTask = task(import.meta.url, sampleBlock)
