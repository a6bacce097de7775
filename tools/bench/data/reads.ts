// The five-genome set: genomes to index, reads from other strains of them and from a human, and Kraken 2's database.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cached, remove, scratch } from '../cache.js'
import { need, run } from '../programs.js'
import { genome, humanStretch, readFasta, writeFasta } from './genomes.js'

/** Each indexed species, and the strain that its reads come from. */
const STRAINS = {
  ecoli: 'ecoli-536',
  hpylori: 'hpylori-Puno120',
  saureus: 'saureus-RF122',
  vcholerae: 'vcholerae-H1',
  kpneumoniae: 'kpneumoniae-HS11286',
} as const

export const SPECIES = Object.keys(STRAINS) as (keyof typeof STRAINS)[]
export const READ_LENGTH = 150
const READS_A_SOURCE = 150_000

/** In Kraken 2's flat taxonomy, taxon 1 is the root and the species follow in order. */
export const FIRST_TAXON = 2

/** The five FASTA files, each named after its species. */
export async function fiveGenomes(): Promise<string[]> {
  const paths: string[] = []
  for (const species of SPECIES) paths.push(await genome(species))
  return paths
}

/** A FASTQ file of Illumina reads. Each id is `<label>.<number>`, the true label being a species or `human`. */
export async function simulatedReads(scale = 1): Promise<string> {
  return await cached(`reads-${scale}.fq`, async (path) => {
    for (const label of [...SPECIES, 'human'] as const) {
      const source = await (label === 'human' ? humanStretch() : genome(STRAINS[label]))
      const length = readFasta(source).reduce((sum, { bases }) => sum + bases.length, 0)
      const coverage = (READS_A_SOURCE * scale * READ_LENGTH) / length
      const out = scratch(label)
      await run([
        'art_illumina',
        '-ss',
        'HS25',
        '-l',
        READ_LENGTH,
        '-rs',
        7,
        '-na',
        '-f',
        coverage,
        '-i',
        source,
        '-o',
        out,
      ])
      const lines = readFileSync(`${out}.fq`, 'latin1').split('\n')
      for (let line = 0; line < lines.length - 1; line += 4) lines[line] = `@${label}.${line / 4}`
      appendFileSync(path, lines.join('\n'))
      remove(`${out}.fq`)
    }
  })
}

export function trueLabel(readId: string): string {
  return readId.slice(0, readId.indexOf('.'))
}

/** Kraken 2's database of the five genomes: a flat taxonomy, no masking, and its defaults otherwise. */
export async function krakenDatabase(): Promise<string> {
  return await cached('kraken', async (path) => {
    need('kraken2-build')
    const taxa = ['root', ...SPECIES]
    const write = (file: string, fields: (name: string, taxon: number) => unknown[]): void => {
      const lines = taxa.map((name, index) => `${fields(name, index + 1).join('\t|\t')}\t|\n`)
      writeFileSync(join(path, 'taxonomy', file), lines.join(''))
    }
    mkdirSync(join(path, 'taxonomy'), { recursive: true })
    write('nodes.dmp', (_, taxon) => [taxon, 1, taxon < FIRST_TAXON ? 'no rank' : 'species', '-'])
    write('names.dmp', (name, taxon) => [taxon, name, '', 'scientific name'])
    const sequences = (await fiveGenomes()).flatMap((file, index) =>
      readFasta(file).map(({ bases }, n) => ({ name: `s${index}_${n}|kraken:taxid|${FIRST_TAXON + index}`, bases })),
    )
    const library = scratch('library.fa')
    writeFasta(library, sequences)
    await run(['kraken2-build', '--db', path, '--no-masking', '--add-to-library', library])
    await run(['kraken2-build', '--db', path, '--no-masking', '--build'])
  })
}
