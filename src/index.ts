export { type ErrorCode, StoreError } from './errors.js'
export { UNCLASSIFIED } from './class-names.js'
export {
  destroyStore,
  prepareOutput,
  readKeys,
  readKmers,
  readSequences,
  type StoreKind,
  storeKind,
} from './library.js'
export type { JobOptions, Progress } from './runtime/job.js'
export { BACKENDS, TRAINED_KINDS } from './models/training/options.js'
export type {
  Damage,
  DestroyOptions,
  Retraining,
  RetrainOptions,
  StoreStats,
  TableStats,
  VerifyError,
  VerifyOptions,
  VerifyReport,
} from './engine/index.js'

export { LearnedLevel, type ChainedBatch } from './level/learned-level.js'
export type { AppendOptions, DatabaseOptions, WriteOptions } from './level/options.js'
export { ClassicLevel, Level } from './level/names.js'
export type * from './level/level-types.js'
export type { EntryLineOptions } from './level/entry-lines.js'
export type { Sublevel } from './level/sublevel.js'

export { readLabelled, Topics, type TopicsOptions, type TopicStats } from './topics/topics.js'
export type { Classification, ClassifyOptions, Explanation } from './topics/classifier.js'
export type { Document, DocumentId } from './topics/document.js'
export type { Evaluation } from './topics/evaluate.js'
export type { LabelledOptions } from './topics/input/labelled.js'
export type { ServeOptions } from './topics/consumer.js'
export type { WordWeight } from './topics/session.js'
export type { Learned, LearnOptions, TopicRetraining, Unlearned } from './topics/store/knowledge.js'
export type { LineOptions } from './topics/stream.js'

export { MAX_K } from './genome/sequence/strands.js'
export { canonical, reverseComplement } from './genome/sequence/letters.js'
export type { TextRecord } from './genome/sequence/text-records.js'
export { plotSpectrum } from './genome/report/plot-spectrum.js'
export type { IndexOptions, IndexResult, IndexSources } from './genome/build/load.js'
export type { Place, Sequence } from './genome/index/catalog.js'
export type { ReadClasses } from './genome/classify/classifier.js'
export type { ClassifyFilesOptions } from './genome/classify/classify-files.js'
export type { ReportRow } from './genome/classify/output/report.js'
export type { TaxonomySource } from './genome/classify/taxonomy/assignments.js'
export type { TaxonomyOptions } from './genome/classify/taxonomy/set-taxonomy.js'
export type { Taxon } from './genome/classify/taxonomy/tree.js'
export {
  type ClassifyReadOptions,
  type CountOption,
  KmerLevel,
  type KmerLevelOptions,
  type KmerReadOptions,
  type KmerStats,
  type Location,
} from './genome/kmer-level.js'
export type { DumpOptions } from './genome/report/dump.js'
export type { QueryOptions, QuerySource } from './genome/report/query.js'
export type { Spectrum, SpectrumOptions } from './genome/report/spectrum.js'
export type { Shard, ShardInfo } from './genome/index/shard-label.js'
export type { Neighbors } from './genome/report/neighbor-lookup.js'
export type { Hits } from './genome/index/hits.js'
export type { ExtractOptions, ExtractSource } from './genome/regions/extract.js'
export type { PatternSource } from './genome/regions/patterns.js'
export type { RegionOptions } from './genome/regions/regions.js'
export type { Match, SearchLineOptions, SearchOptions } from './genome/regions/search.js'
