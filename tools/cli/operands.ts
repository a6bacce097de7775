/** A command's operands in lists, with what `readStdin` gives in the place of `-`. */
export async function* withStdin(
  operands: string[],
  readStdin: () => AsyncIterable<string[]>,
): AsyncGenerator<string[]> {
  const dash = operands.indexOf('-')
  yield dash < 0 ? operands : operands.slice(0, dash)
  if (dash < 0) return
  yield* readStdin()
  yield operands.slice(dash + 1)
}
