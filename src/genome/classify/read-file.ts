import { bytesIn, type SequenceBlock } from '../sequence/block.js'
import { type ReadOptions, readSequences, type SequenceSource, sourceName } from '../sequence/read-sequences.js'

/** A source's blocks, of which up to `aheadBytes` can be read before they are asked for. */
export class ReadFile {
  /** What messages call it. */
  readonly name: string
  private readonly blocks: AsyncGenerator<SequenceBlock>
  private readonly closed = new AbortController()
  private readonly ahead: Promise<SequenceBlock | undefined>[] = []
  private heldBytes = 0
  private isReading = false
  private runsAhead = false

  constructor(
    source: SequenceSource,
    options: ReadOptions,
    private readonly aheadBytes: number,
  ) {
    const signal = options.signal ? AbortSignal.any([options.signal, this.closed.signal]) : this.closed.signal
    this.name = sourceName(source)
    this.blocks = readSequences(source, { ...options, signal })
  }

  /** Undefined at the end. */
  async next(): Promise<SequenceBlock | undefined> {
    const block = await (this.ahead.shift() ?? this.read())
    if (block) this.heldBytes -= bytesIn(block)
    return block
  }

  /** Reads on until `wait` is over. */
  async readDuring(wait: Promise<unknown>): Promise<void> {
    this.runsAhead = true
    this.readAhead()
    await wait.finally(() => (this.runsAhead = false))
  }

  /** Does not wait for a silent source. */
  async close(): Promise<void> {
    this.closed.abort()
    await this.blocks.return(undefined)
  }

  private readAhead(): void {
    if (!this.runsAhead || this.isReading || this.heldBytes >= this.aheadBytes) return
    const reading = this.read()
    reading.catch(() => {}) // It is thrown when its turn comes.
    this.ahead.push(reading)
  }

  /** After the end or a fault, `isReading` stays set, so that nothing more is read ahead. */
  private async read(): Promise<SequenceBlock | undefined> {
    this.isReading = true
    const { done, value } = await this.blocks.next()
    if (done) return undefined
    this.isReading = false
    this.heldBytes += bytesIn(value)
    this.readAhead()
    return value
  }
}
