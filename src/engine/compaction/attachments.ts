import { holding } from '../../runtime/ref-counted.js'
import type { ClassList } from '../rows/classes.js'
import type { Attachment } from '../version/attachment.js'
import { type Layer, layerOf } from '../version/layer.js'
import type { Publisher } from '../version/publisher.js'
import type { Version } from '../version/version.js'
import { MAX_RUNS, pickRuns } from './plan.js'

/** Chooses which of the attachments of one name to merge. They are listed oldest first. */
type Choice = (named: Attachment[], version: Version) => Attachment[] | undefined

/** As for runs, so that a store of many small loads has few files, and a page is rewritten O(log n) times. */
export const whenTooMany: Choice = (named) => (named.length > MAX_RUNS ? pickRuns(named, new Set()) : undefined)

/** So that nothing of a removed class is left, and no file of format 1. */
export const unlessClean: Choice = (named, { classes }) => {
  const [{ id, owners }] = named.map(({ entry }) => entry)
  return named.length === 1 && id !== 0 && owners.every((owner) => classes.withId(owner)) ? undefined : named
}

/** Has the store's layer merge some of its attachments. Calls must not overlap. */
export function compactAttachments(publisher: Publisher, choose: Choice): Promise<void> {
  return holding(publisher.versions.current, async (version) => {
    const layer = layerOf(version.schema)
    for (const name of new Set(version.attachments.map(({ entry }) => entry.name))) {
      const named = version.attachments.filter(({ entry }) => entry.name === name)
      const sources = choose(named, version)
      if (layer && sources) await merge(publisher, layer, sources, version.classes)
    }
  })
}

async function merge(publisher: Publisher, layer: Layer, sources: Attachment[], classes: ClassList): Promise<void> {
  await publisher.withDraft(async (draft) => {
    const pages = draft.attach(sources[0].entry.name)
    const summary = await layer.mergeAttachments(sources, classes, pages)
    const owners = [...new Set(sources.flatMap(({ entry }) => entry.owners))].filter((id) => classes.withId(id))
    const merged = draft.finishAttachment(pages, summary, owners)
    const replaced = new Set(sources)
    await publisher.publish(({ attachments }) => {
      // Removing a class may have taken some of the sources meanwhile, or all.
      const first = attachments.find((attachment) => replaced.has(attachment))
      return { attachments: attachments.flatMap((it) => (it === first ? merged : replaced.has(it) ? [] : it)) }
    }, draft)
  })
}
