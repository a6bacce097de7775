import { type Command, InvalidArgumentError, Option } from 'commander'
import { MAX_K } from '../../../src/index.js'
import { memoryOption, repeated, threadsOption, whole } from '../options.js'
import { readersOf, withEntryOptions } from './entries.js'

const MAX_PHRED = 93

export function addGenomeCommands(program: Command): void {
  const command = (usage: string, summary: string): Command =>
    program.command(usage).description(summary).addOption(threadsOption()).addOption(memoryOption())

  command('index <db> <files...>', 'add FASTA or FASTQ files, plain or gzip, to a new or existing store')
    .option('-k <length>', 'k-mer length of a new store (default: 31)', whole(1, MAX_K))
    .option('--no-canonical', 'keep a k-mer and its reverse complement apart')
    .option('--counts', 'keep counts, not positions: for read sets')
    .option('--min-count <count>', 'with --counts, keep only the k-mers that these files have this often', whole(1))
    .addOption(
      new Option(
        '--layout <layout>',
        'keep the sequence and its seeds, or a row for each k-mer (default: sequence for FASTA and k from 21)',
      ).choices(['sequence', 'rows']),
    )
    .option('--min-quality <phred>', 'mask FASTQ bases below this quality', whole(0, MAX_PHRED))
    .option('--class <name>', 'make all the files one class (default: a class for each file)')
    .addOption(new Option('--class-per-sequence', 'make each sequence a class').conflicts('class'))
    .option('--append', 'add to classes that exist')
    .addOption(new Option('--replace', 'replace classes that exist').conflicts('append'))
    .option('--shard <i/n>', 'build only the i-th of n key ranges, for merge to join', shard)
    .action(async (db, files, flags) => (await import('./genome-index.js')).index(db, files, flags))

  command('merge <db> <stores...>', 'join whole stores, or a complete set of shards, into a new store').action(
    async (db, stores, flags) => (await import('./genome-index.js')).merge(db, stores, flags),
  )

  const query = command(
    'query <db> [keys...]',
    'print KMER COUNT for each k-mer, or JSON for each plain key; - reads them from stdin',
  )
    .option('-s, --sequence <file>', 'query every window of a FASTA or FASTQ file', repeated)
    .option('--positions', 'print a BED line for each occurrence')
    .option('--names', "with -s, add the record's name and the k-mer's offset in it")
    .option('--class <name>', 'look in this class only', once)
  withEntryOptions(query).action(async (db, keys, flags) => (await readersOf(db, query)).query(db, keys, flags))

  command('search <db> [patterns...]', 'print a BED line for each match of a primer, probe or guide, on either strand')
    .option('-s, --sequence <file>', 'take the patterns from a FASTA or FASTQ file', repeated)
    .option('-m, --mismatches <count>', 'allow this many substitutions (default: 0)', whole(0))
    .option('--flank <bases>', 'print this many more bases on each side of a match', whole(0))
    .option('--class <name>', 'look in this class only', once)
    .action(async (db, patterns, flags) => (await import('./genome-reports.js')).search(db, patterns, flags))

  command('extract <db> [regions...]', 'print stored sequence as FASTA; a region is NAME or NAME:FROM-TO, from 1')
    .option('--bed <file>', 'take the regions, and their strands, from a BED file', once)
    .option('--class <name>', 'look in this class only', once)
    .action(async (db, regions, flags) => (await import('./genome-reports.js')).extract(db, regions, flags))

  const dump = filtered(
    command('dump <db>', 'print KMER COUNT for every k-mer, or JSON for every plain key, in order'),
  ).option('--positions', 'print a BED line for each occurrence')
  withEntryOptions(dump).action(async (db, flags) => (await readersOf(db, dump)).dump(db, flags))

  filtered(command('histo <db>', 'print COUNT HOW_MANY: the k-mer spectrum'))
    .option('--high <count>', 'gather all higher counts in one last row', whole(1))
    .option('--plot <file.svg>', 'draw the spectrum')
    .action(async (db, flags) => (await import('./genome-reports.js')).histo(db, flags))

  command('stats <db>', 'describe a store: its k-mers, size, classes, tables, filters and models')
    .option('--json', 'print JSON')
    .option('--plot <file.svg>', 'draw the learned CDF against the true one, and the bucket occupancy')
    .addOption(
      new Option('--sequences', 'list the indexed sequences instead: name, length and class').conflicts('plot'),
    )
    .action(async (db, flags) =>
      flags.sequences
        ? (await import('./genome-reports.js')).listSequences(db, flags)
        : (await import('./stats.js')).stats(db, flags),
    )
}

function filtered(command: Command): Command {
  return command
    .option('-L, --lower <count>', 'only k-mers with at least this count', whole(0))
    .option('-U, --upper <count>', 'only k-mers with at most this count', whole(0))
    .option('--class <name>', 'only k-mers in all of these classes, counted in them (repeatable)', repeated)
    .option('--not-class <name>', 'only k-mers in none of these classes (repeatable)', repeated)
}

function once(value: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('It can be given only once.')
  return value
}

function shard(text: string): { index: number; count: number } {
  const [, index, count] = /^(\d+)\/(\d+)$/.exec(text)?.map(Number) ?? []
  if (index >= 1 && index <= count) return { index, count }
  throw new InvalidArgumentError('It must be I/N, such as 2/8, with I from 1 to N.')
}
