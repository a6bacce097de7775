// All that the layers above may import of the engine. docs/architecture.md defines the terms.

// Opening
export { Store, type StoreOptions } from './store.js'
export { isPlain, type LayerContents, PLAIN_SCHEMA, type RowFilter, type Schema, type Stamps } from './version/layer.js'
export { manifestStamp } from './version/manifest.js'
export type { MergeOperator } from './rows/merge-operator.js'

// Rows and classes
export { APPEND, classOf, DELETE, PUT, Rows, UNNAMED_CLASS } from './rows/rows.js'
export type { ClassEntry, ClassList, Selection } from './rows/classes.js'
export { contains, cut, type KeyRange, spanning, successor, withinShard } from './rows/key-range.js'

// Reading
export { borrowSnapshot, defineLayer, type ReadingLayer, type Snapshot, type TableSummary } from './read/snapshot.js'
export { streamOf } from './stream.js'
export { WHOLE } from './read/lookup.js'
export { Parts } from './read/parts.js'
export type { Visitor } from './read/lookup-many.js'
export type { Reader, RowStream } from './read/reader.js'
export type { ScanOptions } from './read/scan.js'
export type { Attachment, AttachmentWriter } from './version/attachment.js'
export type { VersionHandle as SnapshotHandle } from './version/version.js'

// Writing
export { BYTES_ENCODER, checkValueSize, type Encoder, WriteBatch } from './rows/write-batch.js'

// Ingesting
export type { Ingest, IngestRun } from './write/ingest.js'
export { BATCH_BYTES, BATCH_ROWS, TABLE_ROWS, writeTables } from './table/run-writer.js'
export type { Annotator } from './table/table-writer.js'
export type { TableEntry } from './table/table-file.js'
export { ScratchRuns } from './compaction/scratch-runs.js'
export { disk, type OpenFile } from './fs/disk.js'
export { type FileSpace, scratchFile } from './fs/file-names.js'

// Upkeep
export type { Derivation, DerivingLayer, MendedPages, Resources } from './upkeep/derived.js'
export type { DestroyOptions } from './upkeep/destroy.js'
export type { ImportSource } from './upkeep/import.js'
export type { ShardSource } from './upkeep/join-shards.js'
export type { Damage, LostRegion, VerifyError, VerifyReport } from './upkeep/report.js'
export type { RetrainOptions } from './upkeep/retrain.js'
export type { Retraining } from './upkeep/retrain-report.js'
export type { StoreStats, TableStats } from './upkeep/stats.js'
export type { VerifyOptions } from './upkeep/verify.js'
