import { type Snapshot, type Store, UNNAMED_CLASS } from '../../../engine/index.js'
import { badInput, StoreError } from '../../../errors.js'
import { checkedSettings, type KmerOptions, type Settings } from '../../index/settings.js'
import { Extents } from '../../packed/extents.js'

export function refuse(message: string): never {
  throw badInput(message)
}

export function differenceInSettings(a: Settings, b: Settings): string | undefined {
  const name = (['k', 'canonical', 'counts'] as const).find((setting) => a[setting] !== b[setting])
  return name && `they have ${name}=${a[name]} and ${name}=${b[name]}`
}

/** Checks whole stores one after another, each against those before it. */
export class SourceChecker {
  private first: { folder: string; settings: Settings } | undefined
  private readonly folderOfClass = new Map<string, string>()

  constructor(private readonly asked: KmerOptions) {}

  check({ folder, latest }: Store): void {
    const settings = checkedSettings(folder, latest.schema, this.asked)
    const first = (this.first ??= { folder, settings })
    const difference = differenceInSettings(first.settings, settings)
    if (difference) refuse(`${first.folder} and ${folder} cannot be merged: ${difference}`)
    if (hasWrites(latest)) {
      const problem = `${folder} has been changed by put, del, append or clear`
      refuse(`${problem}, and merge joins only what index wrote: make those changes in the merged store`)
    }
    for (const { name } of latest.classes.entries) {
      const other = this.folderOfClass.get(name)
      this.folderOfClass.set(name, folder)
      if (other === undefined) continue
      const advice = 'remove it from one, or index it again with another --class'
      throw new StoreError('LEARNED_CLASS_EXISTS', `${other} and ${folder} both have a class ${name}: ${advice}`)
    }
  }
}

/** A put or a delete would hide the k-mers of other stores too, and appended numbers are not coordinates to move. */
function hasWrites(snapshot: Snapshot): boolean {
  const { stored, indexed } = Extents.of(snapshot)
  return (
    snapshot.unflushedBytes > 0 ||
    indexed.length < stored.length ||
    snapshot.classes.entries.some(({ ingested }) => !ingested) ||
    snapshot.tables.some(({ classIds }) => classIds.includes(UNNAMED_CLASS))
  )
}
