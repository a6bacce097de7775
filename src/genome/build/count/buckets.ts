import { disk, type FileSpace, type OpenFile, scratchFile } from '../../../engine/index.js'
import { distribute } from '../sort/distribute.js'
import { appendWords, type SharedFiles } from '../sort/spill.js'

/** Files that divide stretches by some bits of their hashes. */
export interface Buckets extends SharedFiles {
  /** The first `depth` bits of the hashes are the same in all the files, and the next `bits` pick the file. */
  depth: number
  bits: number
}

/** One of those files, whose hashes share their first `depth` bits. */
export interface Bucket {
  file: OpenFile
  words: number
  depth: number
}

export class BucketFiles {
  readonly buckets: Buckets
  private readonly open = new Set<OpenFile>()

  constructor(stride: number, depth: number, bits: number) {
    this.buckets = { files: [], sizes: new BigInt64Array(new SharedArrayBuffer(8 << bits)), stride, depth, bits }
  }

  create(space: FileSpace): void {
    const { files, sizes } = this.buckets
    while (files.length < sizes.length) this.open.add(files[files.push(scratchFile(space)) - 1])
  }

  /** Those that hold anything. */
  filled(): Bucket[] {
    const { files, sizes, depth, bits } = this.buckets
    const all = files.map((file, i) => ({ file, words: Number(sizes[i]) / 4, depth: depth + bits }))
    return all.filter(({ words }) => words > 0)
  }

  free(file: OpenFile): void {
    this.open.delete(file)
    disk.close(file)
  }

  freeAll(): void {
    for (const file of this.open) this.free(file)
  }
}

/** `spare` must be as long as `records`. */
export function fillBuckets(buckets: Buckets, records: Int32Array, spare: Int32Array): void {
  const { stride, depth, bits } = buckets
  const starts = distribute(records, stride, { word: stride - 1, depth, bits }, spare)
  for (const bucket of buckets.files.keys())
    appendWords(buckets, bucket, spare.subarray(stride * starts[bucket], stride * starts[bucket + 1]))
}

/** Gives a bucket's records in pieces that fit `buffer`, whose length must be of whole records. */
export function* readBucket({ file, words }: Bucket, buffer: Int32Array): Generator<Int32Array> {
  for (let at = 0; at < words; at += buffer.length) {
    const length = Math.min(buffer.length, words - at)
    disk.read(file, new Uint8Array(buffer.buffer), buffer.byteOffset, 4 * length, 4 * at)
    yield buffer.subarray(0, length)
  }
}
