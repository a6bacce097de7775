import type { SingleBar } from 'cli-progress'
import type { JobOptions, Progress } from '../../src/engine/task.js'

/** Runs long work with a progress bar on a terminal. Ctrl-C aborts it cleanly; a second one kills the process. */
export async function runJob<T>(work: (job: Required<JobOptions>) => Promise<T>): Promise<T> {
  const interrupt = new AbortController()
  const abort = (): void => interrupt.abort()
  const bar = process.stderr.isTTY ? await createBar() : undefined
  let shownStage: string | undefined
  const onProgress = ({ stage, done, total }: Progress): void => {
    if (bar === undefined) return
    if (stage !== shownStage) {
      bar.stop()
      bar.start(total ?? Infinity, done, { stage })
      shownStage = stage
    }
    bar.update(done)
  }
  process.once('SIGINT', abort).once('SIGTERM', abort)
  try {
    return await work({ signal: interrupt.signal, onProgress })
  } finally {
    bar?.stop()
    process.off('SIGINT', abort).off('SIGTERM', abort)
  }
}

async function createBar(): Promise<SingleBar> {
  const { SingleBar, Format, Presets } = (await import('cli-progress')).default
  return new SingleBar(
    {
      clearOnComplete: true,
      barsize: 30,
      format: (options, { progress, value, total }, { stage }: { stage: string }) =>
        total === Infinity
          ? `${stage} ${value.toLocaleString('en')}`
          : `${stage} ${Format.BarFormat(progress, options)} ${Math.floor(progress * 100)}%`,
    },
    Presets.shades_classic,
  )
}
