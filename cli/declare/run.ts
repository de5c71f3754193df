import {
  addLimitFlags,
  addNotifyFlag,
  addReadingFlags,
  addSwitch,
  PROVIDER,
  repeated,
  wholeNumber,
  wholeNumberOrZero,
} from './flags.js';
import { action, DETACH, type Declare } from './parts.js';

export function addRun(command: Declare): void {
  const run = command(
    'run',
    'Apply a brief to every record of the input; the same command again goes on with the job',
    'run ~/chats --out index',
    "run tickets.csv --out replies --prompt 'Draft a reply to: {{ body }}' --sample 10",
    'run reviews.xlsx --out moods --labels positive,neutral,negative --pack 20',
    'run invoices/ --out totals --job examples/extract.yaml --budget 5',
    'run notes.jsonl --model extractive',
  )
    .argument(
      '[input...]',
      "files, folders or globs; - for stdin; a postgres:// address (default: --out's last input)",
    )
    .option(
      '--out <dir>',
      'the output folder, which names the job and remembers its options (default: one in stint-out/)',
    )
    .option(
      '--reset',
      'forget the options that the folder remembers, but for its provider, endpoint and budget',
    )
    .option('--estimate', 'print the tokens, cost and time, and stop')
    .option('--sample <n>', 'answer n records spread over the input, and publish nothing', wholeNumber)
    .option('--yes', "do not ask about a cost over $5, or the job file's notify command")
    .option(...DETACH);
  addNotifyFlag(run);

  run
    .optionsGroup('The brief:')
    .option('--job <file>', 'a job file, in YAML or JSON; flags override it')
    .option('--prompt <template>', 'the instruction for each record (default: a one-line summary)')
    .option(
      '--labels <a,b,c>',
      'give each record one of these labels; @FILE reads them, one to a line',
      (text) => (text.startsWith('@') ? text : text.split(',')),
    )
    .option('--workspace <dir>', 'the git repository that an agent step works on (default: this folder)')
    .option('--until <step>', "stop after this one of the job file's steps")
    .option('--rule <text>', 'a rule, restated last in every window; may be repeated', repeated)
    .option(...PROVIDER)
    .option('--model <id>', 'a model, or "extractive", which needs no key (default: claude-haiku-5-5)')
    .option('--effort <level>', 'how much the model thinks: none, low, medium or high (default: none)')
    .option('--combine <how>', "join a long record's answers, or merge them by model (default: by the task)")
    .option('--context <n>', 'show each message with the n before it', wholeNumberOrZero)
    .option('--endpoint <url>', 'move the job to another server (default: the base URL at its first run)');
  addSwitch(run, 'fresh', "do not use other jobs' answers");
  run.option('--drop-corrections', 'ask the model again for the records that you corrected');

  run
    .optionsGroup('The index:')
    .option(
      '--group-by <field>',
      'summarise the records that share a value, in index.md (default: chats, by conversation)',
    )
    .addOption(run.createOption('--index').hideHelp())
    .option('--no-index', 'make no group summaries and no index.md')
    .option('--prune', 'remove conversations whose export is no longer in the input');

  addLimitFlags(addReadingFlags(run)).action(action(async () => (await import('../commands/run.js')).run));
}
