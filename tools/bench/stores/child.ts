// The process that one engine works in.
import type { Reply, Request, Workloads } from './isolate.js'

async function serve({ module, name, trial }: Request): Promise<Reply> {
  const { workloads } = (await import(module)) as { workloads: Workloads }
  return { timing: await workloads[name].run(trial) }
}

process.on('message', (request: Request) => {
  void serve(request)
    .catch((error: unknown) => ({ error }))
    .then((reply) => process.send!(reply))
})
for (const event of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(event, () => process.exit())
