export const NEWLINE = 0x0a
const RETURN = 0x0d
const QUOTE = 0x22
/** What can stand before a quotation mark that opens a cell, or that doubles another. */
const BEFORE_CELL = Buffer.from('\r\t,;|"')

/** With no LF in this many bytes from its first CR, a text is taken to have none. */
const MAX_DOUBTFUL_BYTES = 1 << 20

/**
 * Makes every line end in LF. A lone CR ends a line only in a text that has no LF, but for one at its very end and
 * those in quoted cells, where spreadsheets put them. In any other text it is a space.
 */
export class LineEnds {
  private style: 'LF' | 'CR' | undefined
  /** Until the style is known: the chunks from the first with a CR. */
  private readonly held: Buffer[] = []
  private heldBytes = 0
  private previous = 0
  private quoted = false
  private hasLoneReturn = false
  private convertedReturn = false

  /** Returns the bytes that are ready, which may include those of earlier chunks. */
  convert(chunk: Uint8Array): Uint8Array {
    if (this.style === 'LF') return chunk
    if (this.style === 'CR') return this.withoutReturns(Buffer.from(chunk))
    if (this.showsNewlines(chunk)) return this.release('LF', chunk)
    if (this.heldBytes === 0 && !chunk.includes(RETURN)) return chunk
    this.held.push(Buffer.from(chunk))
    this.heldBytes += chunk.length
    return this.heldBytes > MAX_DOUBTFUL_BYTES ? this.release('CR') : new Uint8Array()
  }

  finish(): Uint8Array {
    return this.style ? new Uint8Array() : this.release('CR')
  }

  private showsNewlines(chunk: Uint8Array): boolean {
    for (const byte of chunk) {
      if (byte === NEWLINE ? !this.hasLoneReturn : this.previous === NEWLINE && !this.quoted) return true
      if (this.previous === RETURN && byte !== RETURN && byte !== NEWLINE) this.hasLoneReturn = true
      if (byte === QUOTE && (this.quoted || BEFORE_CELL.includes(this.previous))) this.quoted = !this.quoted
      this.previous = byte
    }
    return false
  }

  private release(style: 'LF' | 'CR', ...rest: Uint8Array[]): Uint8Array {
    this.style = style
    return this.convert(Buffer.concat([...this.held.splice(0), ...rest]))
  }

  private withoutReturns(chunk: Buffer): Uint8Array {
    if (chunk.length === 0) return chunk
    const start = +(this.convertedReturn && chunk[0] === NEWLINE)
    this.convertedReturn = chunk.at(-1) === RETURN
    return Buffer.from(chunk.toString('latin1', start).replace(/\r\n?/g, '\n'), 'latin1')
  }
}
