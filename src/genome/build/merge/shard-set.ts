import { isDeepStrictEqual } from 'node:util'
import type { Ingest, ShardSource, Store } from '../../../engine/index.js'
import type { Job } from '../../../runtime/job.js'
import { checkedSettings, type KmerOptions, settingsOf, withSettings } from '../../index/settings.js'
import { type ShardLabel, shardLabelOf, shardName } from '../../index/shard-label.js'
import { differenceInSettings, refuse } from './sources.js'

const MISSING_SHOWN = 8

export async function mergeShards(
  store: Store,
  ingest: Ingest,
  locations: readonly string[],
  asked: KmerOptions,
  job: Job,
): Promise<void> {
  await store.joinShards(ingest, { locations, check: (shards) => checkSet(shards, asked) }, job)
  ingest.schema = withSettings(ingest.schema, { shard: undefined })
}

/** Throws unless the shards are each of one set exactly once, with the settings asked for. */
function checkSet(members: ShardSource[], asked: KmerOptions): void {
  const labels = members.map(({ folder, schema }) => {
    checkedSettings(folder, schema, asked)
    return (
      shardLabelOf(schema) ??
      refuse(`${folder} is not a shard: merge a set of shards by itself, and then with other stores`)
    )
  })
  const ordered = Array.from<ShardSource | undefined>({ length: labels[0].count })
  for (const [place, member] of members.entries()) {
    const difference = differenceBetween(members[0], labels[0], member, labels[place])
    if (difference) refuse(`${members[0].folder} and ${member.folder} are not of one set: ${difference}`)
    const twin = ordered[labels[place].index - 1]
    if (twin) refuse(`${shardName(labels[place])} is repeated: ${twin.folder} and ${member.folder}`)
    ordered[labels[place].index - 1] = member
  }
  const missing = ordered.flatMap((member, place) => (member ? [] : `${place + 1}/${ordered.length}`))
  if (missing.length > 0) {
    const listed = missing.slice(0, MISSING_SHOWN).join(', ') + (missing.length > MISSING_SHOWN ? ' and others' : '')
    refuse(missing.length === 1 ? `shard ${listed} is missing` : `shards ${listed} are missing`)
  }
  checkJoins(ordered as ShardSource[])
}

function differenceBetween(a: ShardSource, aLabel: ShardLabel, b: ShardSource, bLabel: ShardLabel): string | undefined {
  const difference = differenceInSettings(settingsOf(a.schema), settingsOf(b.schema))
  if (difference) return difference
  if (aLabel.count !== bLabel.count) return `they are ${shardName(aLabel)} and ${shardName(bLabel)}`
  if (Buffer.compare(aLabel.inputDigest, bLabel.inputDigest) !== 0) return 'they were built from different input'
  // Rows name their classes by number, and are not rewritten.
  return isDeepStrictEqual(a.classes, b.classes) ? undefined : 'their classes differ'
}

function checkJoins(ordered: ShardSource[]): void {
  for (let place = 1; place < ordered.length; place++) {
    const [left, right] = ordered.slice(place - 1)
    if (isDeepStrictEqual(left.schema.shard!.to, right.schema.shard!.from)) continue
    refuse(`${left.folder} does not end where ${right.folder} begins: build a set with one release`)
  }
}
