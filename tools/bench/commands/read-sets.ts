// Reads of one genome, as a sequencing run gives them.
import { renameSync } from 'node:fs'
import { cached } from '../cache.js'
import { genome, type GenomeName } from '../data/genomes.js'
import { run } from '../programs.js'

export interface ReadSet {
  genome: GenomeName
  coverage: number
  /** Default: 150. */
  length?: number
  gzip?: boolean
}

/** The path of a FASTQ file of Illumina reads, with their errors. */
export async function readSet(set: ReadSet, scale: number): Promise<string> {
  const { coverage, length = 150 } = set
  const name = `${set.genome}-${scale}-${coverage}x-of-${length}.fq`
  const plain = await cached(name, async (path) => {
    const source = await genome(set.genome, scale)
    const machine = length > 150 ? 'MSv3' : 'HS25'
    await run(['art_illumina', '-ss', machine, '-l', length, '-f', coverage, '-rs', 7, '-na', '-i', source, '-o', path])
    renameSync(`${path}.fq`, path)
  })
  return set.gzip ? await cached(`${name}.gz`, (stdout) => run(['gzip', '-c', plain], { stdout })) : plain
}
