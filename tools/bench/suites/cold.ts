// Before each round, the contender's store and input are dropped from the page cache. The programs themselves stay in it.
import assert from 'node:assert/strict'
import type { Bench, Contender } from '../bench.js'
import { lazy } from '../cache.js'
import { type Classifier, KRAKEN, krakenFor, oursFor, timed } from '../commands/classifiers.js'
import { printing } from '../commands/contenders.js'
import { indexed, type Indexer, Indexers } from '../commands/indexers.js'
import { jellyfishDatabase, trueAnswers, trueSummary } from '../commands/jellyfish.js'
import { genome, humanStretch } from '../data/genomes.js'
import { ecoliTruth, Windows } from '../data/kmers.js'
import { simulatedReads } from '../data/reads.js'
import { numbered } from '../data/records.js'
import { unrelatedSpecies } from '../data/references.js'
import { evict } from '../page-cache.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { type Fixture, picks, settledPath } from '../stores/driving.js'
import { raceEngines, type Workloads } from '../stores/isolate.js'
import { ecoliFixture, tallyEach } from '../stores/kmer-store.js'
import type { Store, Trial } from '../stores/store.js'
import { sizeOf, textFixture, timeReads, timeScan } from '../stores/text-workloads.js'
import { timeCall, type Timing } from '../timing.js'

export default async function (bench: Bench): Promise<void> {
  await raceEngines(bench, import.meta.url)
  await queries(bench)
  await classifying(bench)
  await indexing(bench)
}

/** Opening counts, since an engine may read its indexes then or later. */
async function openAnd<V>(trial: Trial, fixture: Fixture<V>, read: (db: Store<V>) => Promise<Timing>): Promise<Timing> {
  const path = await settledPath(trial, fixture)
  await evict(path)
  const start = performance.now()
  const db = await fixture.open(trial, path)
  const opening = (performance.now() - start) / 1000
  const { seconds } = await read(db).finally(() => db.close())
  return { seconds: opening + seconds, operations: 1 }
}

function getRecords(trial: Trial): Promise<Timing> {
  const numbers = picks(trial.count, sizeOf(numbered, trial))
  return openAnd(trial, textFixture(trial, numbered), (db) => timeReads(db, numbered, numbers))
}

function scanRecords(trial: Trial): Promise<Timing> {
  return openAnd(trial, textFixture(trial, numbered), (db) => timeScan(db, numbered, trial.count, false))
}

async function getKmers(trial: Trial): Promise<Timing> {
  const truth = await ecoliTruth(trial.scale)
  const starts = picks(trial.count, truth.windows.count)
  const kmers = starts.map((start) => truth.windows.at(start))
  const expected = starts.reduce((sum, start) => sum + truth.tallies[start], 0)
  return await openAnd(trial, ecoliFixture(trial, truth), (db) =>
    timeCall(
      () => tallyEach(db, kmers),
      (sum) => assert.equal(sum, expected),
    ),
  )
}

export const workloads: Workloads = {
  'cold: open a million records, and `getSync` 100': { count: 100, run: getRecords },
  'cold: open them, and `getSync` 20,000': { count: 20_000, run: getRecords },
  'cold: open them, and scan all': { count: numbered.size, run: scanRecords },
  'cold: open E. coli, and `getSync` 100 k-mers': { count: 100, run: getKmers },
  'cold: open it, and `getSync` 20,000': { count: 20_000, run: getKmers },
}

/** `prepare` gives the files to drop. It must also do whatever else would read them before the clock starts. */
function cold(prepare: () => Promise<string[]>, contender: Contender): Contender {
  return async () => {
    await evict(...(await prepare()))
    return await contender()
  }
}

async function queries(bench: Bench): Promise<void> {
  const { scale, threads } = bench
  const chrX = lazy(async () => ({ file: await genome('chrX', scale), k: 31, threads }))
  const db = lazy(async () => indexed(await chrX()))
  const jellyfishDb = lazy(async () => jellyfishDatabase(await chrX()))

  const race = (name: string, ask: () => Promise<{ operands: Argv; input: string[]; sum: string }>): Promise<void> => {
    const question = lazy(ask)
    const asking = (command: Argv, store: () => Promise<string>): Contender =>
      cold(
        async () => [await store(), ...(await question()).input],
        printing(
          async () => [[...command, await store(), ...(await question()).operands], (await question()).sum],
          'cksum',
        ),
      )
    return bench.race(name, {
      ours: asking([...learnedLevel, 'query', '-t', threads], db),
      Jellyfish: asking(['jellyfish', 'query'], jellyfishDb),
    })
  }
  await race('cold: `query` of 20 k-mers of chrX', async () => {
    const kmers = new Windows(await humanStretch()).sample(20)
    const sum = await run(['jellyfish', 'query', await jellyfishDb(), ...kmers], { through: 'cksum' })
    return { operands: kmers, input: [], sum }
  })
  await race('cold: `query -s` of 5 Mb of chrX', async () => {
    const file = await humanStretch(scale)
    return { operands: ['-s', file], input: [file], sum: await trueAnswers(await chrX(), file) }
  })
}

async function classifying(bench: Bench): Promise<void> {
  const reads = async (): Promise<string[]> => [await simulatedReads(bench.scale)]
  const contender = (classifier: Classifier): Contender =>
    cold(async () => [(await classifier()).db, ...(await reads())], timed(classifier, reads, 70))
  await bench.race('cold: `classify`, five species, reads of 150 bases', {
    ours: contender(oursFor(bench, unrelatedSpecies)),
    [KRAKEN]: contender(krakenFor(bench, unrelatedSpecies)),
  })
}

async function indexing(bench: Bench): Promise<void> {
  const chrX = lazy(async () => {
    const counting = { file: await genome('chrX', bench.scale), k: 31, threads: bench.threads }
    await trueSummary(counting)
    return counting
  })
  const contender = (who: Indexer): Contender =>
    cold(async () => [(await chrX()).file], new Indexers(chrX).contender(who))
  await bench.race('cold: `index` of chrX', { ours: contender('ours'), KMC: contender('KMC') })
}
