import type { ByteBuffer } from '../../codec/bytes.js'
import { Column, withRoom } from '../../codec/column.js'
import { StoreError } from '../../errors.js'
import { addWeight, type Omitted } from './omitted.js'

const MAX_JOINED_BYTES = 2 ** 31 - 2 ** 20

export function checkJoinedSize(bytes: number): void {
  if (bytes <= MAX_JOINED_BYTES) return
  throw new StoreError('LEVEL_NOT_SUPPORTED', 'the parts of this value join to more than 2 GiB')
}

/** The parts of one key's value. They are found in layers, such as runs, newest first, and end up in the order written. */
export class Parts {
  /** `values.data` is the joined value. */
  values = new Column()
  tags: Int32Array = new Int32Array(16)
  /** What was left out of an abridged value, if anything. */
  omitted: Omitted | undefined = undefined
  private spareValues = new Column()
  private spareTags: Int32Array = new Int32Array(16)
  private layerEnds: Int32Array = new Int32Array(16)
  private layers = 0
  private layered = 0

  clear(): void {
    this.values.clear()
    this.omitted = undefined
    this.layers = this.layered = 0
  }

  /** Adds a part that is newer than the others of its layer. */
  add(tag: number, source: ByteBuffer, start: number, end: number): void {
    const { values } = this
    checkJoinedSize(values.data.length + end - start)
    values.data.append(source, start, end)
    this.endPart(tag)
  }

  /** Makes a part of whatever was appended to `values.data` since the last one. */
  endPart(tag: number): void {
    const { values } = this
    if (values.count === this.tags.length) this.tags = withRoom(this.tags, values.count + 1)
    this.tags[values.count] = tag
    values.endItem()
  }

  copyOf({ tags, values, omitted }: Parts): this {
    this.clear()
    for (let part = 0; part < values.count; part++)
      this.add(tags[part], values.data, values.starts[part], values.starts[part + 1])
    this.omitted = omitted
    return this
  }

  omit(tag: number, weight: number): void {
    if (!this.omitted?.has(tag)) this.add(tag, this.values.data, 0, 0)
    addWeight((this.omitted ??= new Map()), tag, weight)
  }

  endLayer(): void {
    const { count } = this.values
    if (count === this.layered) return
    if (this.layers === this.layerEnds.length) this.layerEnds = withRoom(this.layerEnds, this.layers + 1)
    this.layerEnds[this.layers++] = this.layered = count
  }

  /** Undefined if there is no part. */
  finish(): this | undefined {
    if (this.layers > 1) this.reverseLayers()
    return this.values.count > 0 ? this : undefined
  }

  private reverseLayers(): void {
    const { values, tags, layerEnds, spareValues } = this
    const spareTags = withRoom(this.spareTags, values.count)
    spareValues.clear()
    for (let layer = this.layers - 1; layer >= 0; layer--) {
      for (let part = layer === 0 ? 0 : layerEnds[layer - 1]; part < layerEnds[layer]; part++) {
        spareTags[spareValues.count] = tags[part]
        spareValues.pushFrom(values, part)
      }
    }
    this.values = spareValues
    this.tags = spareTags
    this.spareValues = values
    this.spareTags = tags
  }
}
