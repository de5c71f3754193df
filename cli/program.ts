/** Every command and flag. A command's code is loaded only when it runs, which keeps `--help` quick. */
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { addLimitFlags, addReadingFlags, repeated } from './flags.js';

const JOB = ['<job>', "the job's id, a unique prefix of it, or its output folder"] as const;
const DETACH = ['--detach', 'return at once instead of following the job'] as const;

const EXIT_CODES = `
Exit codes:
  0 complete              3 halted on a discrepancy
  1 internal error        4 ended with failed records
  2 bad usage or input    5 paused, cancelled or waiting for a person`;

/** A command's code returns its exit code. */
function action<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<number>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...args);
  };
}

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  stint ${line}`).join('\n')}`;
}

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('stint')
    .description('Runs long LLM jobs that resume after any crash and halt on any discrepancy.')
    .version(version)
    .exitOverride()
    .showHelpAfterError('(add --help for usage)')
    .addHelpText('after', examples('run messages.jsonl --out summaries', 'status summaries', 'run --help'))
    .addHelpText('after', EXIT_CODES);

  function command(name: string, description: string, ...uses: string[]): Command {
    return program
      .command(name)
      .description(description)
      .option('--json', 'put only JSON on stdout')
      .addHelpText('after', examples(...uses));
  }
  addStarting(program, command);
  addControls(program, command);
  addServices(program, command);
  return program;
}

type Declare = (name: string, description: string, ...uses: string[]) => Command;

function addStarting(program: Command, command: Declare): void {
  program.commandsGroup('Start and watch:');
  const reading = () => import('./commands/read.js');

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
  addLimitFlags(addReadingFlags(run)).action(action(async () => (await import('./commands/run.js')).run));

  addReadingFlags(
    command(
      'inspect',
      'Show the records that `run` would submit; needs no services',
      'inspect ~/chats',
      'inspect tickets.csv --text-field Body --json',
    ),
  )
    .argument('<input...>', 'files, folders or globs; - for stdin')
    .action(action(async () => (await import('./commands/inspect.js')).inspect));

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

function addControls(program: Command, command: Declare): void {
  program.commandsGroup('Control a job:');
  const control = () => import('./commands/control.js');
  const onJob: Declare = (...args) => command(...args).argument(...JOB);

  onJob('pause', 'Make no more calls until the job is resumed', 'pause summaries').action(
    action(async () => (await control()).pause),
  );
  addLimitFlags(
    onJob(
      'resume',
      'Check the disk against the ledger, then go on',
      'resume summaries',
      'resume summaries --concurrency 64 --detach',
    ).option(...DETACH),
  ).action(action(async () => (await control()).resume));
  onJob('cancel', 'End a job, keeping what it has done', 'cancel summaries').action(
    action(async () => (await control()).cancel),
  );
  addLimitFlags(
    onJob(
      'retry',
      'Send the failed records again, and only those',
      'retry summaries',
      'retry summaries --max-tokens 8000',
    ).option(...DETACH),
  ).action(action(async () => (await control()).retry));
  onJob(
    'verify',
    'Compare every byte on disk with the ledger; a discrepancy halts the job',
    'verify summaries',
  ).action(action(async () => (await control()).verify));
  onJob(
    'repair',
    'Keep a copy of damaged files, and rebuild them from the ledger with no model call',
    'repair summaries',
  ).action(action(async () => (await control()).repair));
}

function addServices(program: Command, command: Declare): void {
  program.commandsGroup('Services:');
  const stack = () => import('./commands/stack.js');

  command(
    'up',
    'Start Postgres, Temporal and a worker; other commands do so when they need to',
    'up',
    'up --json',
  ).action(action(async () => (await stack()).up));
  command('down', 'Stop them; running jobs go on at the next start', 'down').action(
    action(async () => (await stack()).down),
  );
  command('worker', 'Run another worker in the foreground', 'worker').action(
    action(async () => (await import('./commands/worker.js')).worker),
  );
  command('doctor', 'Say what is installed and set, and what is missing', 'doctor').action(
    action(async () => (await import('./commands/doctor.js')).doctor),
  );
}
