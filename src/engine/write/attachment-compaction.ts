import type { Attachment } from '../attachment.js'
import { layerNamed } from '../layer.js'
import type { View } from '../view.js'
import { MAX_RUNS, pickRuns } from './compaction-plan.js'
import type { Publisher } from './publisher.js'

/** Chooses which of the attachments of one name to merge. They are listed oldest first. */
type Choice = (named: Attachment[], view: View) => Attachment[] | undefined

/** As for runs, so that a store of many small loads has few files, and a page is rewritten O(log n) times. */
export const whenTooMany: Choice = (named) => (named.length > MAX_RUNS ? pickRuns(named, new Set()) : undefined)

/** So that nothing of a removed class is left, and no file of format 1. */
export const unlessClean: Choice = (named, { classes }) => {
  const [{ id, owners }] = named.map(({ entry }) => entry)
  return named.length === 1 && id !== 0 && owners.every((owner) => classes.withId(owner)) ? undefined : named
}

/** Has the store's layer merge some of its attachments. Calls must not overlap. */
export async function compactAttachments(publisher: Publisher, choose: Choice): Promise<void> {
  const view = publisher.versions.current.hold()
  try {
    for (const name of new Set(view.attachments.map(({ entry }) => entry.name))) {
      const sources = choose(
        view.attachments.filter(({ entry }) => entry.name === name),
        view,
      )
      if (sources) await merge(publisher, view, sources)
    }
  } finally {
    view.release()
  }
}

async function merge(publisher: Publisher, { schema, classes }: View, sources: Attachment[]): Promise<void> {
  const layer = layerNamed(schema.layer)
  if (!layer.mergeAttachments) return
  await publisher.withDraft(async (draft) => {
    const pages = draft.attach(sources[0].entry.name)
    const summary = await layer.mergeAttachments!(sources, classes, pages)
    const owners = [...new Set(sources.flatMap(({ entry }) => entry.owners))].filter((id) => classes.withId(id))
    const merged = draft.finishAttachment(pages, summary, owners)
    await draft.sync()
    const replaced = new Set(sources)
    await publisher.publish(({ attachments }) => {
      // Removing a class may have taken some of the sources meanwhile, or all.
      const first = attachments.find((attachment) => replaced.has(attachment))
      return { attachments: attachments.flatMap((it) => (it === first ? merged : replaced.has(it) ? [] : it)) }
    })
  })
}
