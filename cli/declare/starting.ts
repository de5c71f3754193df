import type { Command } from 'commander';
import { addAgent } from './agents.js';
import { addReadingFlags } from './flags.js';
import { action, type Declare, JOB } from './parts.js';
import { addProbe } from './probe.js';
import { addRun } from './run.js';

export function addStarting(program: Command, command: Declare): void {
  program.commandsGroup('Start and watch:');
  const reading = () => import('../commands/read.js');

  addRun(command);
  addAgent(command);
  addProbe(command);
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
