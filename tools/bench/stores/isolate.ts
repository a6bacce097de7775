// Each engine works in a process of its own. In one they would share a heap, and abstract-level's code, which V8
// compiles worse for two subclasses than for the one that an application has.
import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import type { Bench, Contenders } from '../bench.js'
import type { RaceTargets } from '../results.js'
import type { Timing } from '../timing.js'
import { type Engine, ENGINES, type Trial } from './store.js'

/** The contender that is ours in the row layout. It takes part in a workload that has it `within`. */
export const ROW_LAYOUT = 'the row layout'

export interface Workload extends RaceTargets {
  /** How many operations are timed, at full scale. */
  count: number
  engines?: readonly Engine[]
  /** Must leave no background work running: the next engine's turn starts at once. */
  run: (trial: Trial) => Promise<Timing>
}

export type Workloads = Record<string, Workload>

export interface Request {
  module: string
  name: string
  trial: Trial
}

export type Reply = { timing: Timing } | { error: unknown }

/** Races the engines on each of the `workloads` that the module at this URL exports. */
export async function raceEngines(bench: Bench, module: string): Promise<void> {
  const { workloads } = (await import(module)) as { workloads: Workloads }
  const children = new Map<string, ChildProcess>()
  const contend = (who: string, name: string, trial: Trial): Promise<Timing> => {
    if (!children.get(who)?.connected) {
      children.set(who, fork(new URL('child.js', import.meta.url), { serialization: 'advanced' }))
    }
    return ask(children.get(who)!, { module, name, trial })
  }
  for (const [name, { count, engines = ENGINES, run: _, ...targets }] of Object.entries(workloads)) {
    const common = { count: bench.scaled(count), threads: bench.threads, scale: bench.scale }
    const trials = engines.map((engine): [string, Trial] => [engine, { ...common, engine }])
    if (targets.within?.[ROW_LAYOUT]) trials.push([ROW_LAYOUT, { ...common, engine: 'ours', layout: 'rows' }])
    const contenders = Object.fromEntries(trials.map(([who, trial]) => [who, () => contend(who, name, trial)]))
    await bench.race(name, contenders as Contenders, { ...targets, operations: common.count })
  }
  for (const child of children.values()) {
    if (!child.connected) continue
    child.disconnect()
    await once(child, 'exit')
  }
}

function ask(child: ChildProcess, request: Request): Promise<Timing> {
  return new Promise((resolve, reject) => {
    const died = (): void => reject(new Error(`its process ended with ${child.exitCode ?? child.signalCode}`))
    child.once('exit', died).once('message', (reply: Reply) => {
      child.off('exit', died)
      if ('error' in reply) reject(reply.error as Error)
      else resolve(reply.timing)
    })
    child.send(request)
  })
}
