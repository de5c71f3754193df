import type { Command } from 'commander';
import { addLimitFlags, addReadingFlags, repeated } from './flags.js';
import { action, DETACH, type Declare, JOB } from './parts.js';

export function addStarting(program: Command, command: Declare): void {
  program.commandsGroup('Start and watch:');
  const reading = () => import('../commands/read.js');

  const run = command(
    'run',
    'Apply a brief to every record of the input; the same command again goes on with the job',
    'run messages.jsonl.gz --out summaries',
    "run tickets.jsonl --out urgent --prompt 'Is this urgent? Answer yes or no: {{ text }}'",
    'run notes.jsonl --model extractive',
  )
    .argument('<input...>', 'files, folders or globs; - for stdin')
    .option(
      '--out <dir>',
      'the output folder, which names the job and remembers its options (default: stint-out/<input>)',
    )
    .option(...DETACH)
    .optionsGroup('The brief:')
    .option('--prompt <template>', 'the instruction for each record (default: a one-line summary)')
    .option('--rule <text>', 'a rule, restated last in every window; may be repeated', repeated)
    .option('--model <id>', 'a model, or "extractive", which needs no key (default: claude-haiku-5-5)')
    .option(
      '--endpoint <url>',
      'move the job to another server (default: ANTHROPIC_BASE_URL at its first run)',
    );
  addLimitFlags(addReadingFlags(run)).action(action(async () => (await import('../commands/run.js')).run));

  addReadingFlags(
    command(
      'inspect',
      'Show the records that `run` would submit; needs no services',
      'inspect ~/chats',
      'inspect tickets.csv --text-field Body --json',
    ),
  )
    .argument('<input...>', 'files, folders or globs; - for stdin')
    .action(action(async () => (await import('../commands/inspect.js')).inspect));

  command('list', 'List the jobs, newest first', 'list').action(action(async () => (await reading()).list));
  command(
    'status',
    "Show a job's state, counts and last checkpoint",
    'status summaries',
    'status 3fa9 --json',
  )
    .argument(...JOB)
    .action(action(async () => (await reading()).status));
  command(
    'watch',
    'Follow a job until it ends or needs a person; Ctrl-C leaves it running',
    'watch summaries',
  )
    .argument(...JOB)
    .action(action(async () => (await reading()).watch));
}
