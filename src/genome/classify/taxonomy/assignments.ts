import Papa from 'papaparse'
import type { ClassList } from '../../../engine/index.js'
import { badInput, badOption, type StoreError } from '../../../errors.js'
import { Input, type InputOptions, warn } from '../../../io/input.js'
import { linesOf } from '../../../io/text-lines.js'

/** The path of a file of `class<TAB>lineage` or `class<TAB>taxid` rows, or the same by class. */
export type TaxonomySource = string | Record<string, string | number> | ReadonlyMap<string, string | number>

/** What a row says of a class. */
export interface Assignment {
  className: string
  text: string
  /** Where messages say that it is. */
  place: string
}

export function badRow({ place }: Pick<Assignment, 'place'>, problem: string): StoreError {
  return badInput(`${place}: ${problem}`)
}

/** One for each class that the source lists. A file may list others too, as GTDB's does, and may have a header. */
export async function readAssignments(
  source: TaxonomySource,
  classes: ClassList,
  options: InputOptions,
): Promise<Assignment[]> {
  if (typeof source !== 'string' && (typeof source !== 'object' || source === null || Array.isArray(source))) {
    throw badOption('a taxonomy is the path of a file, or an object from classes to their lineages or taxids')
  }
  const found = typeof source === 'string' ? await readFile(source, classes, options) : listed(source, classes)
  for (const row of found) {
    if (row.text === '') throw badRow(row, `${row.className} needs a tab, and then its lineage or taxid`)
    if (/[\p{Cc}\ufffd]/u.test(row.text)) throw badRow(row, 'this is not plain UTF-8 text')
  }
  const named = new Set(found.map(({ className }) => className))
  const missing = classes.entries.filter(({ name }) => !named.has(name))
  if (found.length > 0 && missing.length > 0) {
    const others = missing.length > 1 ? ` and ${missing.length - 1} more` : ''
    warn(options, `the taxonomy leaves out ${missing[0].name}${others}, which will hang from the root`)
  }
  return found
}

function listed(source: Exclude<TaxonomySource, string>, classes: ClassList): Assignment[] {
  const entries: [string, unknown][] = source instanceof Map ? [...source] : Object.entries(source)
  return entries.map(([name, value]) => {
    const place = `class ${classes.get(name).name}`
    if (typeof value !== 'string' && typeof value !== 'number') throw badRow({ place }, 'it needs a lineage or a taxid')
    return { className: name, text: String(value).trim(), place }
  })
}

async function readFile(path: string, classes: ClassList, options: InputOptions): Promise<Assignment[]> {
  const input = new Input(path, options)
  const found = new Map<string, Assignment>()
  let number = 0
  for await (const lines of linesOf(input, 'taxonomy')) {
    for (const line of lines) {
      const place = `${input.name}, line ${++number}`
      if (line.includes('\0')) throw badRow({ place }, 'this is binary or UTF-16; save the file as UTF-8')
      const [className, text = ''] = cellsOf(line)
      if (!classes.find(className)) continue
      const earlier = found.get(className)
      if (earlier && earlier.text !== text)
        throw badRow({ place }, `${className} was placed elsewhere at ${earlier.place}`)
      found.set(className, { className, text, place })
    }
  }
  if (found.size > 0) return [...found.values()]
  const example = classes.count > 0 ? `, such as ${classes.entries[0].name}, and a tab` : ''
  throw badRow({ place: input.name }, `no row begins with a class of the store${example}`)
}

/** No class has a comma in its name, so a line without a tab can be read as CSV. */
function cellsOf(line: string): string[] {
  const [cells = ['']] = Papa.parse<string[]>(line, { delimiter: line.includes('\t') ? '\t' : ',' }).data
  return cells.map((cell) => cell.replaceAll('\u00a0', ' ').trim())
}
