// One batch serves all the writes of a thread. It is lent, since a user's encoding may itself write while one is filled.
import { WriteBatch } from '../engine/index.js'

/** One that has grown past this is let go. */
const MAX_SCRATCH_BYTES = 16 << 20

let spare: WriteBatch | undefined

export function takeScratchBatch(): WriteBatch {
  const batch = spare ?? new WriteBatch()
  spare = undefined
  return batch
}

export function returnScratchBatch(batch: WriteBatch): void {
  if (batch.rows.length <= MAX_SCRATCH_BYTES) spare = batch
  batch.clear()
}
