// The five-genome set: genomes to index, and reads from other strains of them and from a human.
import { appendFileSync, readFileSync } from 'node:fs'
import { cached, remove, scratch } from '../cache.js'
import { run } from '../programs.js'
import { genome, humanStretch, readFasta } from './genomes.js'

/** Each indexed species, and the strain that its reads come from. */
export const STRAINS = {
  ecoli: 'ecoli-536',
  hpylori: 'hpylori-Puno120',
  saureus: 'saureus-RF122',
  vcholerae: 'vcholerae-H1',
  kpneumoniae: 'kpneumoniae-HS11286',
} as const

export const SPECIES = Object.keys(STRAINS) as (keyof typeof STRAINS)[]
export const READ_LENGTH = 150
const READS_A_SOURCE = 150_000

/** The five FASTA files, each named after its species. */
export async function fiveGenomes(): Promise<string[]> {
  const paths: string[] = []
  for (const species of SPECIES) paths.push(await genome(species))
  return paths
}

/** A FASTQ file of Illumina reads. Each id is `<label>.<number>`, the true label being a species or `human`. */
export async function simulatedReads(scale = 1, length = READ_LENGTH): Promise<string> {
  return await cached(length === READ_LENGTH ? `reads-${scale}.fq` : `reads-${scale}-of-${length}.fq`, async (path) => {
    for (const label of [...SPECIES, 'human'] as const) {
      const source = await (label === 'human' ? humanStretch() : genome(STRAINS[label]))
      await appendReads(path, label, source, READS_A_SOURCE * scale, length)
    }
  })
}

/** The other way round: reads of 125 bases from the five genomes, and from P. falciparum under the human's label. */
export async function swappedReads(scale = 1): Promise<string> {
  return await cached(`swapped-reads-${scale}.fq`, async (path) => {
    for (const label of [...SPECIES, 'human'] as const) {
      await appendReads(
        path,
        label,
        await genome(label === 'human' ? 'plasmodium' : label),
        READS_A_SOURCE * scale,
        125,
      )
    }
  })
}

/** Adds to a FASTQ file about `count` Illumina reads from a FASTA file. */
export async function appendReads(
  path: string,
  label: string,
  source: string,
  count: number,
  length = READ_LENGTH,
): Promise<void> {
  const coverage = (count * length) / readFasta(source).reduce((sum, { bases }) => sum + bases.length, 0)
  const machine = length > READ_LENGTH ? 'MSv3' : 'HS25'
  const out = scratch(label)
  await run(['art_illumina', '-ss', machine, '-l', length, '-rs', 7, '-na', '-f', coverage, '-i', source, '-o', out])
  const lines = readFileSync(`${out}.fq`, 'latin1').split('\n')
  for (let line = 0; line < lines.length - 1; line += 4) lines[line] = `@${label}.${line / 4}`
  appendFileSync(path, lines.join('\n'))
  remove(`${out}.fq`)
}

export function trueLabel(readId: string): string {
  return readId.slice(0, readId.indexOf('.'))
}
