import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Input, type InputOptions } from '../../../io/input.js'
import { linesOf } from '../../../io/text-lines.js'
import { type Assignment, badRow } from './assignments.js'
import { ROOT_TAXID, type StoredTaxon } from './tree.js'

/** Leaves room in 32 bits for the taxids of classes that are not listed. */
const MAX_TAXID = 2 ** 31 - 1

/** The classes' taxa and all above them, from a folder that has NCBI's dump, and the highest taxid there. */
export async function taxaOfDump(
  assignments: Assignment[],
  folder: string,
  options: InputOptions,
): Promise<{ taxa: StoredTaxon[]; lastTaxid: number }> {
  const nodes = join(folder, 'nodes.dmp')
  const parents = new Map<number, number>()
  let lastTaxid = ROOT_TAXID
  await readDump(nodes, options, (taxid, [parent]) => {
    parents.set(taxid, Number(parent))
    lastTaxid = Math.max(lastTaxid, taxid)
  })
  const successors = new Map<number, number>()
  const merged = join(folder, 'merged.dmp')
  if (existsSync(merged)) await readDump(merged, options, (taxid, [now]) => void successors.set(taxid, Number(now)))

  const taxa = new Map<number, StoredTaxon>()
  for (const row of assignments) {
    if (!/^\d+$/.test(row.text)) throw badRow(row, `${row.text} is no taxid. A file of lineages needs no --ncbi`)
    const own = successors.get(Number(row.text)) ?? Number(row.text)
    const path = new Set<number>()
    for (let taxid = own; taxid !== ROOT_TAXID && !taxa.has(taxid); taxid = parents.get(taxid)!) {
      if (!parents.has(taxid)) throw badRow(row, `taxid ${taxid} is not in ${nodes}`)
      if (path.has(taxid)) throw badRow(row, `taxid ${taxid} is its own ancestor in ${nodes}`)
      path.add(taxid)
    }
    for (const taxid of [...path].reverse())
      taxa.set(taxid, { taxid, parent: parents.get(taxid)!, name: '', rank: '', classes: [] })
    taxa.get(own)?.classes.push(row.className)
  }

  // Reading the file again costs less than keeping the ranks of millions of taxa.
  await readDump(nodes, options, (taxid, [, rank = '']) => {
    if (taxa.has(taxid) && rank !== 'no rank') taxa.get(taxid)!.rank = rank
  })
  const names = join(folder, 'names.dmp')
  await readDump(names, options, (taxid, [name, , kind]) => {
    if (kind === 'scientific name' && taxa.has(taxid)) taxa.get(taxid)!.name = name
  })
  const nameless = [...taxa.values()].find(({ name }) => name === '')
  if (nameless) throw badRow({ place: names }, `taxid ${nameless.taxid} has no scientific name`)
  return { taxa: [...taxa.values()], lastTaxid }
}

/** Each row is a taxid and some fields, divided by bars. */
async function readDump(
  path: string,
  options: InputOptions,
  visit: (taxid: number, fields: string[]) => void,
): Promise<void> {
  let number = 0
  for await (const lines of linesOf(new Input(path, options), 'taxonomy dump')) {
    for (const line of lines) {
      number++
      if (line.trim() === '') continue
      const [first, ...fields] = line.split(/\t\|/, 4).map((field) => field.trim())
      const taxid = Number(first)
      if (fields.length === 0 || !Number.isInteger(taxid) || taxid < ROOT_TAXID || taxid > MAX_TAXID) {
        throw badRow({ place: `${path}, line ${number}` }, 'a row of a dump begins with a taxid, a tab and a bar')
      }
      visit(taxid, fields)
    }
  }
}
