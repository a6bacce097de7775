import { type Command, Option } from 'commander'
import { share, threadsOption, whole } from '../options.js'

type Actions = typeof import('./topics-actions.js')

export function addTopicCommands(program: Command): void {
  const topics = program.command('topics').description('learn the topics of labelled texts, and classify others')
  const command = (name: keyof Actions, description: string): Command =>
    topics
      .command(name)
      .description(description)
      .argument('<db>', 'the topic store')
      .addOption(threadsOption())
      .action(async (...args: unknown[]) => {
        const actions = await import('./topics-actions.js')
        await (actions[name] as (...args: unknown[]) => Promise<void>)(...args)
      })

  withColumns(command('learn', 'create or extend a store from labelled text'))
    .argument('<files...>', 'TSV, CSV, JSON, fastText lines, or folders that hold a folder a topic')
    .option('--id-column <column>', 'the column or field of ids: a document replaces any with the same id', column)
    .option('--language <code>', 'such as en, uk or zh, or none for no stemming (default: en, or as stored)')
    .option(
      '--keep <n>',
      'documents of each topic to keep for retrain (default: 5000, or as stored)',
      whole(0, 2 ** 31),
    )
    .addOption(minWeightOption())

  command('unlearn', 'take back the documents that were learned with these ids').argument(
    '<ids...>',
    'as in --id-column',
  )

  withTextColumn(withAnswers(command('classify', 'print the topic and score of each line, or add them to each record')))
    .argument('[files...]', 'a document a line, or with --text-column CSV, TSV or JSON (default: stdin)')
    .option('--lines', 'take each line for a document, even where the lines look like a table')
    .option('--json', "print every topic's score, an object a line")

  command('lookup', "print each word's topics and weights, strongest first")
    .argument('<words...>', 'in any form: they are stemmed as texts are')
    .option('--json', 'print an object a word')

  withColumns(withRule(command('test', 'measure accuracy, precision, recall and calibration on labelled text')))
    .argument('<file>', 'in any format that learn reads')
    .option('--json', 'print JSON')

  withAnswers(command('serve', 'answer a Redis stream, as a member of a consumer group'))
    .requiredOption('--redis <url>', 'such as redis://localhost:6379')
    .requiredOption('--in <stream>', 'entries with a text field')
    .requiredOption('--out <stream>', 'takes source, topic and score, or source and error')
    .option('--learn', 'learn each entry that has a topic field, under its id field if it has one')
    .option('--group <name>', 'the consumer group (default: learned-level)')
    .option('--claim-after <ms>', "take over another consumer's entries after this long (default: 5000)", whole(1))

  command('list', 'print the topics and their numbers of documents').option('--json', 'print JSON')
  command('forget', 'drop all that --self-train has learned')
}

function withRule(command: Command): Command {
  return command
    .addOption(new Option('--rule <rule>', 'how to score; weighted is the default').choices(['weighted', 'paper']))
    .option('--min-score <score>', 'answer unclassified below this score, from 0 to 1', share)
    .addOption(minWeightOption())
}

function withAnswers(command: Command): Command {
  return withRule(command)
    .option('--top <n>', 'add the likeliest topics and their scores', whole(1))
    .option('--explain', 'add the words that decided, strongest first')
    .option('--self-train', 'learn from confident answers')
}

function minWeightOption(): Option {
  return new Option('--min-weight <share>', 'use only words above this share of a text, such as 0.01').argParser(share)
}

function withColumns(command: Command): Command {
  return withTextColumn(command.option('--label-column <column>', 'the column or field of labels', column))
}

function column(text: string): string | number {
  return /^\d+$/.test(text) ? whole(1)(text) : text
}

function withTextColumn(command: Command): Command {
  return command
    .option('--text-column <column>', 'the column or field of texts, by name or by number from 1', column)
    .option('--header', "a table's first row names its columns (default: the usual names are recognised)")
    .option('--no-header', "a table's first row is a document")
}
