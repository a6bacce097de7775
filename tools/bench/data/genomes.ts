// Real genomes, from the examples that Debian ships with its bioinformatics packages.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cached, scratch } from '../cache.js'
import { run } from '../programs.js'

/** Each genome's package, and its file under `usr/share/doc`. */
const SOURCES = {
  lambda: ['bowtie2-examples', 'bowtie2/examples/reference/lambda_virus.fa.gz'],
  chrX: ['smalt-examples', 'smalt/test/data/hs37chrXtrunc.fa.gz'],
  contigs: ['smalt-examples', 'smalt/test/data/contigs.fa.gz'],
  plasmodium: ['smalt-examples', 'smalt/test/data/genome_1.fa.gz'],
  ecoli: ['ragout-examples', 'ragout/examples/E.Coli/references/MG1655-K12.fasta.gz'],
  hpylori: ['ragout-examples', 'ragout/examples/H.Pylori/references/G27.fasta.gz'],
  saureus: ['ragout-examples', 'ragout/examples/S.Aureus/references/COL.fasta.gz'],
  vcholerae: ['ragout-examples', 'ragout/examples/V.Cholerae/references/O395.fasta.gz'],
  kpneumoniae: ['kleborate-examples', 'kleborate/examples/data/MGH78578.fna.xz'],
  'ecoli-536': ['bowtie-examples', 'bowtie/examples/genomes/NC_008253.fna.gz'],
  'hpylori-Puno120': ['ragout-examples', 'ragout/examples/H.Pylori/references/Puno120.fasta.gz'],
  'saureus-RF122': ['ragout-examples', 'ragout/examples/S.Aureus/references/RF122.fasta.gz'],
  'vcholerae-H1': ['ragout-examples', 'ragout/examples/V.Cholerae/references/H1.fasta.gz'],
  'kpneumoniae-HS11286': ['kleborate-examples', 'kleborate/examples/data/Klebs_HS11286.fna.xz'],
} as const

export type GenomeName = keyof typeof SOURCES

export interface Sequence {
  name: string
  bases: string
}

/** The path of a genome as its package ships it, compressed. */
export async function packedGenome(name: GenomeName): Promise<string> {
  const [debianPackage, file] = SOURCES[name]
  const unpacked = await cached(debianPackage, async (path) => {
    const cwd = scratch('download')
    mkdirSync(cwd)
    await run(['apt-get', 'download', debianPackage], { cwd })
    await run(['dpkg', '-x', join(cwd, readdirSync(cwd)[0]), path])
  })
  return join(unpacked, 'usr/share/doc', file)
}

/** The path of a genome as plain FASTA, named `<name>.fa`. A scale under 1 takes that share from the middle of each record. */
export async function genome(name: GenomeName, scale = 1): Promise<string> {
  if (scale < 1) {
    return await cached(`${name}-${scale}.fa`, async (path) => {
      const records = readFasta(await genome(name)).map(({ name, bases }) => {
        const margin = Math.floor((bases.length * (1 - scale)) / 2)
        return { name, bases: bases.slice(margin, bases.length - margin) }
      })
      writeFasta(path, records)
    })
  }
  return await cached(`${name}.fa`, async (stdout) => {
    const packed = await packedGenome(name)
    await run([packed.endsWith('.xz') ? 'xz' : 'gzip', '-dc', packed], { stdout })
  })
}

/** 5 Mb of chrX, from base 20,000,001. */
export async function humanStretch(scale = 1): Promise<string> {
  return await cached(`human-${scale}.fa`, async (path) => {
    const [{ bases }] = readFasta(await genome('chrX'))
    writeFasta(path, [{ name: 'human', bases: bases.slice(20e6, 20e6 + Math.ceil(5e6 * scale)) }])
  })
}

/** Reads clean FASTA, in upper case. The product's reader is not used, because this one checks its answers. */
export function readFasta(path: string): Sequence[] {
  const records = readFileSync(path, 'latin1').slice(1).split('\n>')
  return records.map((record) => ({
    name: record.slice(0, record.search(/\s/)),
    bases: record.slice(record.indexOf('\n')).replaceAll('\n', '').toUpperCase(),
  }))
}

export function writeFasta(path: string, sequences: Sequence[]): void {
  writeFileSync(path, sequences.map(({ name, bases }) => `>${name}\n${bases}\n`).join(''))
}

/** Of A, C, G and T. Like `readFasta`, it is not the product's. */
export function reverseComplement(bases: string): string {
  return Array.from(bases, (base) => 'TGCA'['ACGT'.indexOf(base)])
    .reverse()
    .join('')
}
