// What an assembler does: steps through the de Bruijn graph of H. pylori, and finds its unitigs.
import assert from 'node:assert/strict'
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { canonical, KmerLevel } from 'learned-level'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, repository, scratch } from '../cache.js'
import { readSet } from '../commands/read-sets.js'
import { processorTime } from '../commands/usage.js'
import { genome } from '../data/genomes.js'
import { Windows } from '../data/kmers.js'
import { type Argv, run } from '../programs.js'
import { type Fixture, picks, settledStore } from '../stores/driving.js'
import { raceEngines, type Workload, type Workloads } from '../stores/isolate.js'
import { kmerCalls, type KmerStore, peerFixture } from '../stores/kmer-store.js'
import { K } from '../stores/packing.js'
import type { Trial } from '../stores/store.js'
import { timeCall } from '../timing.js'

type Kind = 'sequence' | 'rows' | 'counts'

const WARM_UP = 100_000

/** lmdb has the positions of each k-mer, whichever kind of store ours is. */
function storeOf(trial: Trial, kind: Kind, fasta: string, windows: Windows): Promise<KmerStore> {
  const warm = (db: KmerStore): unknown => windows.sample(WARM_UP).map((kmer) => kmerCalls(trial, db).neighbors(kmer))
  return settledStore(trial, trial.engine === 'ours' ? ourFixture(kind, fasta) : peerFixture('hpylori', windows), warm)
}

function ourFixture(kind: Kind, fasta: string): Fixture<number[]> {
  const counts = kind === 'counts'
  return {
    name: `hpylori-${kind}`,
    async open({ threads }, path) {
      const db = new KmerLevel(path, { k: K, counts, threads })
      await db.open()
      return db
    },
    fill: (db) => (db as KmerLevel).index([fasta], counts ? {} : { layout: kind }),
  }
}

function stepping(kind: Kind, isWalk: boolean): Workload {
  const step: Workload['run'] = async (trial) => {
    const fasta = await genome('hpylori', trial.scale)
    const windows = new Windows(fasta)
    const calls = kmerCalls(trial, await storeOf(trial, kind, fasta, windows))
    const [first] = picks(1, windows.count - 2 - trial.count)
    const starts = isWalk
      ? Array.from({ length: trial.count }, (_, i) => first + i)
      : picks(trial.count, windows.count - 2)
    const steps = starts.map((start) => ({
      before: windows.at(start),
      kmer: windows.at(start + 1),
      after: windows.at(start + 2),
    }))
    const isJoined = ({ before, kmer, after }: (typeof steps)[number]): boolean => {
      const { next, previous } = calls.neighbors(kmer)
      return previous.includes(before) && next.includes(after)
    }
    return await timeCall(() => steps.every(isJoined), assert.ok)
  }
  return { count: 100_000, engines: ['ours', 'lmdb'], targets: { lmdb: 6 }, run: step }
}

const KINDS: [Kind, string][] = [
  ['sequence', 'sequence layout'],
  ['rows', 'row layout'],
  ['counts', 'counts'],
]

export const workloads: Workloads = Object.fromEntries(
  KINDS.flatMap(([kind, title]) => [
    [`\`neighbors\` along the genome, ${title}`, stepping(kind, true)],
    [`\`neighbors\` at random, ${title}`, stepping(kind, false)],
  ]),
)

/** Each on its lesser strand, in order. */
function unitigsIn(fasta: string): string {
  return readFileSync(fasta, 'latin1')
    .match(/^[ACGT]+$/gm)!
    .map(canonical)
    .sort()
    .join()
}

async function raceAssemblers(bench: Bench): Promise<void> {
  const reads = lazy(() => readSet({ genome: 'hpylori', coverage: 40 }, bench.scale))
  const example = async (): Promise<Argv> => [process.execPath, join(repository, 'examples/assemble.js'), await reads()]
  // BCALM is given the threshold that the example finds, and each must give the unitigs of this first run.
  const first = lazy(async () => {
    const stdout = scratch('unitigs.fa')
    const said = await run(await example(), { stdout, stderr: true })
    return { leastCount: /\d+/.exec(said)![0], unitigs: unitigsIn(stdout) }
  })
  const check = async (fasta: string): Promise<void> =>
    assert.ok(unitigsIn(fasta) === (await first()).unitigs, 'the unitigs differ')

  const ours: Contender = async () => {
    const stdout = scratch('unitigs.fa')
    return await processorTime(await example(), () => check(stdout), { stdout })
  }
  const BCALM: Contender = async () => {
    const cwd = scratch('bcalm')
    mkdirSync(cwd)
    const flags = [
      '-kmer-size',
      K,
      '-abundance-min',
      (await first()).leastCount,
      '-nb-cores',
      bench.threads,
      '-verbose',
      0,
    ]
    const command = ['bcalm', '-in', await reads(), '-out', 'out', ...flags]
    return await processorTime(command, () => check(join(cwd, 'out.unitigs.fa')), { cwd }).finally(() => remove(cwd))
  }
  await bench.race(
    '`examples/assemble.js` on H. pylori at 40x, processor time',
    { ours, BCALM },
    { targets: { BCALM: 1 } },
  )
}

export default async function (bench: Bench): Promise<void> {
  await raceEngines(bench, import.meta.url)
  await raceAssemblers(bench)
}
