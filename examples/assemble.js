// Assembles reads into unitigs: the unbranched paths of their de Bruijn graph.
// Usage: node examples/assemble.js reads.fq [k] [least count] > unitigs.fa
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KmerLevel } from 'learned-level'

const [reads, k = 31, leastCount = 1] = process.argv.slice(2)
const folder = mkdtempSync(join(tmpdir(), 'assemble-'))
const db = new KmerLevel(folder, { k: Number(k), canonical: true, counts: true })

const COMPLEMENT = { A: 'T', C: 'G', G: 'C', T: 'A' }
const reverseComplement = (bases) =>
  Array.from(bases, (base) => COMPLEMENT[base])
    .reverse()
    .join('')
// Sequencing errors make rare k-mers.
const isSolid = (kmer) => db.count(kmer) >= Number(leastCount)

const used = new Set()
function claim(kmer) {
  if (used.has(kmer) || used.has(reverseComplement(kmer))) return false
  used.add(kmer)
  return true
}

/** The bases that follow `kmer` for as long as the path neither forks nor is joined by another. */
function extend(kmer) {
  let bases = ''
  for (;;) {
    const next = db.neighbors(kmer).next.filter(isSolid)
    if (next.length !== 1) return bases
    kmer = next[0]
    if (db.neighbors(kmer).previous.filter(isSolid).length !== 1 || !claim(kmer)) return bases
    bases += kmer.at(-1)
  }
}

try {
  await db.index([reads])
  let unitigs = 0
  for await (const seed of db.keys()) {
    if (!isSolid(seed) || !claim(seed)) continue
    const unitig = reverseComplement(extend(reverseComplement(seed))) + seed + extend(seed)
    console.log(`>unitig_${++unitigs} length=${unitig.length}\n${unitig}`)
  }
} finally {
  await db.close()
  rmSync(folder, { recursive: true })
}
