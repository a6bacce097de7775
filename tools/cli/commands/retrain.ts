import { type Command, Option } from 'commander'
import { BACKENDS, TRAINED_KINDS } from '../../../src/index.js'
import { threadsOption, whole } from '../options.js'
import type { RetrainFlags } from './retrain-action.js'

export function addRetrainCommand(program: Command): void {
  program
    .command('retrain')
    .description("train new models for a store's tables or topics, and adopt them if they are better")
    .argument('<db>', 'the store')
    .addOption(new Option('--backend <name>', 'default: auto, a real GPU or else wasm').choices(BACKENDS))
    .addOption(new Option('--model <kind>', "default: tables; rmi is the thesis's neural net").choices(TRAINED_KINDS))
    .option('--force', 'adopt the new models even if they are no better')
    .option('--seed <n>', 'seed for training (default: 1)', whole(0, 2 ** 32 - 1))
    .option('--json', 'print the report as JSON')
    .addOption(threadsOption())
    .action(async (db: string, flags: RetrainFlags) => (await import('./retrain-action.js')).retrain(db, flags))
}
