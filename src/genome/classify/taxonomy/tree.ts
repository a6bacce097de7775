import { Taxonomy } from '#proto/taxonomy'
import type { Snapshot } from '../../../engine/index.js'
import { settingsOf } from '../../index/settings.js'
import { ClassSet } from '../class-set.js'

export const ROOT_TAXID = 1

export interface Taxon {
  taxid: number
  name: string
  /** As NCBI names it, such as `genus`, or empty. */
  rank: string
  /** The classes that are this taxon. */
  classes: string[]
  children: Taxon[]
}

export type StoredTaxon = Omit<Taxon, 'children'> & { parent: number }

/** The taxa above a snapshot's classes. Without a stored taxonomy, each class is a species under the root. */
export class Tree {
  readonly root: Taxon = { taxid: ROOT_TAXID, name: 'root', rank: '', classes: [], children: [] }
  readonly isStored: boolean
  /** By taxid, and by class id: the taxa from the root down to it. */
  private readonly paths = new Map([[ROOT_TAXID, [this.root]]])
  private readonly lineages: Taxon[][] = []
  /** The classes at or under each taxon, and the same as a set once a tie has needed it. */
  private readonly idsUnder = new Map<Taxon, number[]>()
  private readonly members = new Map<Taxon, ClassSet>()

  constructor({ schema, classes }: Snapshot) {
    const { taxa, lastTaxid } = Taxonomy.decode(settingsOf(schema).taxonomy)
    this.isStored = taxa.length > 0
    for (const { taxid, parent, name, rank, classes: names } of taxa as StoredTaxon[]) {
      const live = names.filter((className) => classes.find(className))
      const path = this.add(parent, { taxid, name, rank, classes: live, children: [] })
      for (const className of live) this.lineages[classes.get(className).id] = path
    }
    for (const { id, name } of classes.entries) {
      const taxid = Math.max(ROOT_TAXID, lastTaxid) + id
      this.lineages[id] ??= this.add(ROOT_TAXID, { taxid, name, rank: 'species', classes: [name], children: [] })
      for (const taxon of this.lineages[id].slice(1)) this.idsUnder.get(taxon)!.push(id)
    }
  }

  withTaxid(taxid: number): Taxon {
    return this.paths.get(taxid)!.at(-1)!
  }

  taxonOf(classId: number): Taxon {
    return this.lineages[classId].at(-1)!
  }

  /** The lowest taxon that is, or is above, each of several classes. */
  ancestorOf(classes: ClassSet): Taxon {
    const lineage = this.lineages[classes.first]
    let depth = lineage.length - 1
    while (depth > 0 && !this.holdsAll(lineage[depth], classes)) depth--
    return lineage[depth]
  }

  private holdsAll(taxon: Taxon, classes: ClassSet): boolean {
    const ids = this.idsUnder.get(taxon)!
    // The classes are several, and a set for each lone class would take much memory.
    if (ids.length === 1) return false
    let members = this.members.get(taxon)
    if (members === undefined) {
      this.members.set(taxon, (members = new ClassSet(classes.limit)))
      for (const id of ids) members.add(id)
    }
    return classes.isWithin(members)
  }

  private add(parent: number, taxon: Taxon): Taxon[] {
    const above = this.paths.get(parent)!
    const path = [...above, taxon]
    above.at(-1)!.children.push(taxon)
    this.paths.set(taxon.taxid, path)
    this.idsUnder.set(taxon, [])
    return path
  }
}
