export { LearnedLevel, type ChainedBatch } from './engine/learned-level.js'
export type { AppendOptions, BatchOperation, DatabaseOptions, WriteOptions } from './engine/level/options.js'
export type { Sublevel } from './engine/level/sublevel.js'
export type { Retraining, RetrainOptions } from './engine/retrain.js'
export type { StoreStats, TableStats } from './engine/stats.js'
export type { JobOptions, Progress } from './engine/task.js'
export type { Damage, VerifyError, VerifyReport } from './engine/upkeep/report.js'
export type { VerifyOptions } from './engine/upkeep/verify.js'
export { type ErrorCode, StoreError } from './errors.js'
export { readLabelled, Topics, type TopicsOptions, type TopicStats } from './topics/topics.js'
export type { Classification, ClassifyOptions } from './topics/classifier.js'
export type { Document } from './topics/document.js'
export type { Evaluation } from './topics/evaluate.js'
export type { LabelledOptions } from './topics/input/labelled.js'
export type { ServeOptions } from './topics/serve.js'
export type { WordWeight } from './topics/session.js'
export type { Learned, LearnOptions, TopicRetraining } from './topics/store/knowledge.js'
export type { LineOptions } from './topics/stream.js'
export type { IndexOptions, IndexResult, IndexSources } from './genome/bulk/load.js'
export type { Place, Sequence } from './genome/catalog.js'
export type { ReadClasses } from './genome/classify/classifier.js'
export type { ClassifyFilesOptions } from './genome/classify/classify-files.js'
export type { ReportRow } from './genome/classify/report.js'
export {
  type ClassifyReadOptions,
  KmerLevel,
  type KmerLevelOptions,
  type KmerReadOptions,
  type KmerStats,
  type Location,
} from './genome/kmer-level.js'
export type { DumpOptions } from './genome/report/dump.js'
export type { QueryOptions, QuerySource } from './genome/report/query.js'
export type { Spectrum, SpectrumOptions } from './genome/report/spectrum.js'
export type { Shard, ShardInfo } from './genome/shards/label.js'
export type { Hits } from './genome/windows.js'
