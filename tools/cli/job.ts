import { fstatSync } from 'node:fs'
import type { SingleBar } from 'cli-progress'
import type { JobOptions, Progress } from '../../src/index.js'
import { interrupt, oneLine, warn } from './output.js'

/** `onWarning` prints a warning clear of the bar. */
type Work<T> = (job: Required<JobOptions>, onWarning: (message: string) => void) => Promise<T>

/** Work that ends sooner shows no bar. */
const BAR_DELAY_MILLISECONDS = 400

/** As `runJob`, for work that prints as it goes: a bar would erase lines that reach the terminal, piped or not. */
export function runPrintingJob<T>(work: Work<T>): Promise<T> {
  return runJob(work, !process.stdout.isTTY && !fstatSync(process.stdout.fd).isFIFO())
}

/** Runs long work with a progress bar on a terminal. Ctrl-C aborts it cleanly; a second one kills the process. */
export async function runJob<T>(work: Work<T>, wantsBar = true): Promise<T> {
  const abort = (): void => interrupt.abort()
  const bar = wantsBar && process.stderr.isTTY ? await createBar() : undefined
  const stopBar = (): void => bar?.stop()
  const barDue = performance.now() + BAR_DELAY_MILLISECONDS
  let shownStage: string | undefined
  const onProgress = ({ stage, done, total }: Progress): void => {
    if (bar === undefined || performance.now() < barDue) return
    if (stage !== shownStage) {
      bar.stop()
      bar.start(total ?? Infinity, done, { stage: oneLine(stage) })
      shownStage = stage
    }
    bar.update(done)
  }
  const onWarning = (message: string): void => {
    stopBar()
    shownStage = undefined
    warn(message)
  }
  // A failed write to stdout exits at once, and the bar must still give the terminal its line wrapping back.
  process.once('SIGINT', abort).once('SIGTERM', abort).once('exit', stopBar)
  try {
    return await work({ signal: interrupt.signal, onProgress }, onWarning)
  } finally {
    stopBar()
    process.off('SIGINT', abort).off('SIGTERM', abort).off('exit', stopBar)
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
