import { run } from '../../support/cli.js'

export const LIBRARY = new URL('../../../src/index.js', import.meta.url).href

/** Arguments for Node that run `code` with the library's exports in `lib`, and `input` as given. */
export function scriptArguments(code, input) {
  const prelude = `import * as lib from '${LIBRARY}'; const input = ${JSON.stringify(input)};`
  return ['--input-type=module', '--eval', prelude + code]
}

export const runScript = (code, input) => run(process.execPath, scriptArguments(code, input))
