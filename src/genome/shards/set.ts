import { isDeepStrictEqual } from 'node:util'
import type { Stored } from '../../engine/manifest.js'
import { StoreError } from '../../errors.js'
import { checkedSettings, type KmerOptions, settingsOf } from '../settings.js'
import { labelOf, type ShardLabel, shardName } from './label.js'

const MISSING_SHOWN = 8

export interface Member {
  folder: string
  contents: Pick<Stored, 'schema' | 'classes'>
}

/** Puts shards in key order, or throws unless they are each of one set exactly once, with the settings asked for. */
export function completeSet<M extends Member>(members: M[], asked: KmerOptions): M[] {
  if (members.length === 0) refuse('there are no shards to merge')
  const labels = members.map(({ folder, contents: { schema } }) => {
    checkedSettings(folder, schema, asked)
    return labelOf(schema) ?? refuse(`${folder} is not a shard: make shards with index --shard`)
  })
  const ordered = Array.from<M | undefined>({ length: labels[0].count })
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
  return checkedJoins(ordered as M[])
}

function differenceBetween(a: Member, aLabel: ShardLabel, b: Member, bLabel: ShardLabel): string | undefined {
  const [aSettings, bSettings] = [a, b].map(({ contents }) => settingsOf(contents.schema))
  for (const name of ['k', 'canonical', 'counts'] as const) {
    if (aSettings[name] !== bSettings[name])
      return `they have ${name}=${aSettings[name]} and ${name}=${bSettings[name]}`
  }
  if (aLabel.count !== bLabel.count) return `they are ${shardName(aLabel)} and ${shardName(bLabel)}`
  if (Buffer.compare(aLabel.inputDigest, bLabel.inputDigest) !== 0) return 'they were built from different input'
  // Rows name their classes by number, and are not rewritten.
  return isDeepStrictEqual(a.contents.classes, b.contents.classes) ? undefined : 'their classes differ'
}

function checkedJoins<M extends Member>(ordered: M[]): M[] {
  for (let place = 1; place < ordered.length; place++) {
    const [left, right] = ordered.slice(place - 1)
    if (isDeepStrictEqual(left.contents.schema.shard!.to, right.contents.schema.shard!.from)) continue
    refuse(`${left.folder} does not end where ${right.folder} begins: build a set with one release`)
  }
  return ordered
}

function refuse(message: string): never {
  throw new StoreError('LEARNED_BAD_INPUT', message)
}
