// Sets of genomes to classify against, each with reads and a Kraken 2 database. Read ids are as in `reads.ts`.
import { appendFileSync, copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { seededRandom } from '../../../src/models/random.js'
import { cached, remove, scratch } from '../cache.js'
import { need, run } from '../programs.js'
import { genome, packedGenome, readFasta, writeFasta } from './genomes.js'
import { appendReads, fiveGenomes, SPECIES, STRAINS } from './reads.js'

/** A class: a FASTA file that is named after it. */
export interface Reference {
  name: string
  species: string
  path: string
}

export interface ReferenceSet {
  name: string
  references: Reference[]
}

/** In Kraken 2's taxonomy, taxon 1 is the root, the references follow in order, and then come their species. */
export const FIRST_TAXON = 2

const STRAIN_DIVERGENCE = 0.0005

export async function unrelatedSpecies(): Promise<ReferenceSet> {
  const references = (await fiveGenomes()).map((path, n) => ({ name: SPECIES[n], species: SPECIES[n], path }))
  return { name: 'five', references }
}

/** The strains that the five species' reads come from, each named after its species. */
export async function otherStrains(): Promise<ReferenceSet> {
  const folder = await cached('other-strains', async (path) => {
    mkdirSync(path)
    for (const species of SPECIES) copyFileSync(await genome(STRAINS[species]), join(path, `${species}.fa`))
  })
  const references = SPECIES.map((species) => ({ name: species, species, path: join(folder, `${species}.fa`) }))
  return { name: basename(folder), references }
}

/** Every complete genome that lies beside the five in their packages. */
export async function realStrains(): Promise<ReferenceSet> {
  const folder = await cached('real-strains', async (path) => {
    mkdirSync(path)
    for (const species of SPECIES) {
      const packed = dirname(await packedGenome(species))
      for (const file of readdirSync(packed).filter((name) => /\.(fasta\.gz|fna\.xz)$/.test(name))) {
        const stdout = join(path, `${species}-${file.split('.')[0]}.fa`)
        await run([file.endsWith('.xz') ? 'xz' : 'gzip', '-dc', join(packed, file)], { stdout })
      }
    }
  })
  return setIn(folder)
}

/** The real strains in one file. A scale under 1 takes that share from the start of each record. */
export async function joinedStrains(scale: number): Promise<string> {
  return await cached(`joined-strains-${scale}.fa`, async (path) => {
    const records = (await realStrains()).references.flatMap((strain) => readFasta(strain.path))
    writeFasta(
      path,
      records.map(({ name, bases }) => ({ name, bases: bases.slice(0, Math.ceil(scale * bases.length)) })),
    )
  })
}

/** Each strain is a random earlier one with 0.05% of its bases changed. The first is the start of S. aureus COL. */
export async function simulatedStrains(count: number, length: number): Promise<ReferenceSet> {
  const folder = await cached(`strains-${count}x${length}`, async (path) => {
    const random = seededRandom(count)
    const below = (bound: number): number => Math.floor(random() * bound)
    const strains = [Buffer.from(readFasta(await genome('saureus'))[0].bases.slice(0, length))]
    while (strains.length < count) {
      const strain = Buffer.from(strains[below(strains.length)])
      for (let changes = 0; changes < STRAIN_DIVERGENCE * strain.length; changes++) {
        const at = below(strain.length)
        strain[at] = 'ACGT'.replace(String.fromCharCode(strain[at]), '').charCodeAt(below(3))
      }
      strains.push(strain)
    }
    mkdirSync(path)
    for (const [n, strain] of strains.entries()) {
      const name = `saureus-${String(n).padStart(4, '0')}`
      writeFasta(join(path, `${name}.fa`), [{ name, bases: strain.toString() }])
    }
  })
  return setIn(folder)
}

/** Files are named `<species>-<strain>.fa`. */
function setIn(folder: string): ReferenceSet {
  const references = readdirSync(folder)
    .sort()
    .map((file) => ({ name: basename(file, '.fa'), species: file.split('-')[0], path: join(folder, file) }))
  return { name: basename(folder), references }
}

/** About `count` Illumina reads, of which each of some references has a share. */
export function sampleOf({ name }: ReferenceSet, shares: Map<Reference, number>, count: number): Promise<string> {
  return cached(`${name}-reads-${count}.fq`, async (path) => {
    for (const [source, share] of shares) await appendReads(path, source.name, source.path, share * count)
  })
}

/** Strains lie under their species. There is no masking, and the rest is as Kraken 2 has it by default. */
export function krakenDatabase({ name, references }: ReferenceSet): Promise<string> {
  return cached(`kraken-${name}`, async (path) => {
    need('kraken2-build')
    const species = [...new Set(references.map((reference) => reference.species))]
    const taxa = [
      { name: 'root', parent: 1, rank: 'no rank' },
      ...references.map((reference) => ({
        name: reference.name,
        parent: FIRST_TAXON + references.length + species.indexOf(reference.species),
        rank: 'strain',
      })),
      ...species.map((name) => ({ name, parent: 1, rank: 'species' })),
    ]
    const write = (file: string, fields: (taxon: (typeof taxa)[number]) => unknown[]): void => {
      const lines = taxa.map((taxon, index) => `${[index + 1, ...fields(taxon)].join('\t|\t')}\t|\n`)
      writeFileSync(join(path, 'taxonomy', file), lines.join(''))
    }
    mkdirSync(join(path, 'taxonomy'), { recursive: true })
    write('nodes.dmp', ({ parent, rank }) => [parent, rank, '-'])
    write('names.dmp', (taxon) => [taxon.name, '', 'scientific name'])
    const library = scratch('library.fa')
    for (const [index, reference] of references.entries()) {
      for (const [n, { bases }] of readFasta(reference.path).entries()) {
        appendFileSync(library, `>s${index}_${n}|kraken:taxid|${FIRST_TAXON + index}\n${bases}\n`)
      }
    }
    await run(['kraken2-build', '--db', path, '--no-masking', '--add-to-library', library])
    await run(['kraken2-build', '--db', path, '--no-masking', '--build'])
    remove(library, join(path, 'library'))
  })
}
