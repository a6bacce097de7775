// Joins the compiled modules into the files that ship. Node takes most of a millisecond to load a module, in every
// process and again in every worker, and V8 folds a constant only within the module that declares it.
import { chmodSync, readFileSync } from 'node:fs'
import { relative, sep } from 'node:path'
import { build } from 'rolldown'

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
const under = (pattern) => (file) => pattern.test(relative('dist', file).replaceAll(sep, '/'))
const NOT_CORE =
  /index\.js$|level|worker\.js$|compaction|(table|run|leaf|catalog|bases)-writer\.js$|filter-builder\.js$|models\/(?!training\/options)/

await build({
  input: { index: 'dist/src/index.js', cli: 'dist/tools/cli/main.js', worker: 'dist/src/runtime/worker.js' },
  platform: 'node',
  external: Object.keys(dependencies).map((name) => new RegExp(`^${name}($|/)`)),
  // Importing a name through an `index.js` must not load all else that it exports.
  treeshake: { moduleSideEffects: (file) => !file.endsWith('index.js') },
  optimization: { inlineConst: { mode: 'all' } },
  output: {
    dir: 'dist/bundle',
    chunkFileNames: '[name].js',
    cleanDir: true,
    comments: false,
    // A group takes the modules that it names and all that they import. The rest is split where it is loaded on demand.
    codeSplitting: {
      groups: [
        // What every thread needs. Workers have no use for abstract-level, and readers none for writing tables.
        { name: 'core', tags: ['$initial'], test: (file) => under(/^src\//)(file) && !under(NOT_CORE)(file) },
        { name: 'level', tags: ['$initial'], test: under(/^src\/.*-level\.js$/) },
        { name: 'tables', test: under(/^src\/engine\/(compaction\/(rewrite|scratch-runs)|version\/draft)\.js$/) },
        { name: 'sorting', test: under(/^src\/genome\/build\/sort\/(scatter|page-scatter|gather)\.js$/) },
      ],
    },
  },
})
chmodSync('dist/bundle/cli.js', 0o755)
