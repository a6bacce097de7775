// The two kinds of evidence as docs/reads.md defines them, found the slow way.
import { reverseComplement } from '../../support/dna.js'
import { kmersOf } from './genomes.js'

function best(names, amounts, possible) {
  const most = Math.max(0, ...amounts)
  const classes = most === 0 ? [] : names.filter((_, n) => amounts[n] === most)
  return { classes, scores: Object.fromEntries(classes.map((name) => [name, most / possible])) }
}

/** Smith and Waterman's best local alignment: a point for each base of the read in it, less three for each edit. */
function pointsOf(read, genome) {
  let most = 0
  let above = new Int32Array(genome.length + 1)
  let row = new Int32Array(genome.length + 1)
  for (const base of Buffer.from(read)) {
    for (let at = 1; at <= genome.length; at++) {
      row[at] = Math.max(0, above[at - 1] + (genome[at - 1] === base ? 1 : -2), above[at] - 2, row[at - 1] - 3)
      most = Math.max(most, row[at])
    }
    ;[above, row] = [row, above]
  }
  return most
}

export function byAlignment(genomes) {
  const texts = Object.values(genomes).map((bases) => Buffer.from(bases))
  return (read) => {
    const points = texts.map((text) => Math.max(pointsOf(read, text), pointsOf(reverseComplement(read), text)))
    return best(Object.keys(genomes), points, read.length)
  }
}

/** For reads without an N that have no weak match. */
export function byKmers(genomes, k) {
  const sets = Object.values(genomes).map((bases) => new Set(kmersOf([bases, reverseComplement(bases)].join('N'), k)))
  const every = (step, read) => {
    const all = kmersOf(read, k)
    const gaps = Math.ceil((all.length - 1) / step)
    const chosen = Array.from({ length: gaps + 1 }, (_, n) => all[Math.round(n * ((all.length - 1) / gaps))])
    const held = sets.map((set) => chosen.filter((kmer) => set.has(kmer)).length)
    return best(Object.keys(genomes), held, chosen.length)
  }
  return (read) => {
    const sparse = every(k >> 1, read)
    return sparse.classes.length > 0 ? sparse : every(3, read)
  }
}
