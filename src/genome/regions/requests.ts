// The two ways to name a region: as `samtools faidx` does, and in a BED file.
import { badInput } from '../../errors.js'
import { Input, type InputOptions } from '../../io/input.js'
import { linesOf } from '../../io/text-lines.js'
import type { RegionOptions, Regions } from './regions.js'

export interface Request extends RegionOptions {
  name: string
  /** What its FASTA record is called. */
  title: string
  /** What messages call it. */
  place: string
}

const RANGE = /^(.*):(\d[\d,]*)?(?:-(\d[\d,]*)?)?$/s
const BED_HEADER = /^(#|track\s|browser\s|$)/
const STRAND_COLUMN = 5
const CLASS_COLUMN = 6

/** `name`, or `name:from-to` counting from 1, where either number may be left out. A name may have colons. */
export function parseRegion(text: string, regions: Regions, className?: string): Request {
  const match = regions.named(text, className).length > 0 ? null : RANGE.exec(text)
  if (!match) return { name: text, title: text, place: text, class: className }
  const [from = 1, end] = match.slice(2).map((digits) => (digits ? Number(digits.replaceAll(',', '')) : undefined))
  if (from === 0) throw badInput(`${text}: a region counts from 1`)
  if (end !== undefined && end < from) throw badInput(`${text}: the region ends before it starts`)
  return { name: match[1], title: text, place: text, class: className, start: from - 1, end }
}

/** A sixth column gives the strand. A seventh may give the class, as `search` and `query --positions` write it. */
export async function* readBed(
  path: string,
  regions: Regions,
  options: InputOptions & Pick<RegionOptions, 'class'>,
): AsyncGenerator<Request[]> {
  const input = new Input(path, options)
  let number = 0
  for await (const lines of linesOf(input, 'BED file')) {
    yield lines.flatMap((line): Request | [] => {
      const place = `${input.name}, line ${++number}`
      const text = line.trim()
      if (BED_HEADER.test(text)) return []
      const cells = text.split(text.includes('\t') ? / *\t */ : / +/)
      const [name, ...range] = cells.slice(0, 3)
      if (range.length < 2 || !range.every((cell) => /^\d+$/.test(cell)))
        throw badInput(`${place}: a BED line has a name, a start and an end, divided by tabs`)
      const [start, end] = range.map(Number)
      const strand = cells[STRAND_COLUMN] === '-' ? '-' : '+'
      const owner = regions.named(name, cells[CLASS_COLUMN] ?? '').at(0)?.class
      const title = `${name}:${start + 1}-${end}${strand === '-' ? '/rc' : ''}`
      return { name, start, end, strand, class: options.class ?? owner, title, place }
    })
  }
}
