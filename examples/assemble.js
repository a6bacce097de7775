// Assembles the reads of a small genome into unitigs: the unbranched paths of their de Bruijn graph.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { canonical, KmerLevel, reverseComplement } from 'learned-level'

const [reads, k = 31, leastCount] = process.argv.slice(2)
if (reads === undefined) {
  console.error('Usage: node assemble.js reads.fq [k] [least count] > unitigs.fa')
  process.exit(2)
}
const folder = mkdtempSync(join(tmpdir(), 'assemble-'))
const db = new KmerLevel(folder, { k: Number(k), canonical: true, counts: true })

/** Errors make many rare k-mers, so the spectrum falls at first, and then climbs to the genome's peak. */
function firstValley(spectrum) {
  const kmersWith = new Map(spectrum)
  let count = 2
  while (kmersWith.get(count) > (kmersWith.get(count + 1) ?? 0)) count++
  // With no peak, the reads are too few to tell errors from the genome.
  return spectrum.some(([higher]) => higher > count) ? count : 2
}

/** The bases that follow `kmer` for as long as the path neither forks nor is joined by another. It uses up their k-mers. */
function extend(kmer, minCount, unused) {
  let bases = ''
  for (let { next } = db.neighbors(kmer, { minCount }); next.length === 1;) {
    const step = db.neighbors(next[0], { minCount })
    if (step.previous.length > 1 || !unused.delete(canonical(next[0]))) break
    bases += next[0].at(-1)
    next = step.next
  }
  return bases
}

try {
  // Most errors are seen only once.
  await db.index([reads], { minCount: Number(leastCount ?? 2) })
  const minCount = leastCount ? Number(leastCount) : firstValley(await db.histo())
  console.error(`least count: ${minCount}`)
  const unused = new Set(await db.keys({ minCount }).all())
  let unitigs = 0
  for (const seed of unused) {
    unused.delete(seed)
    const before = extend(reverseComplement(seed), minCount, unused)
    const unitig = reverseComplement(before) + seed + extend(seed, minCount, unused)
    console.log(`>unitig_${++unitigs} length=${unitig.length}\n${unitig}`)
  }
} finally {
  await db.close()
  rmSync(folder, { recursive: true })
}
