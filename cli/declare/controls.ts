import type { Command } from 'commander';
import { addLimitFlags, wholeNumber } from './flags.js';
import { action, DETACH, type Declare, JOB } from './parts.js';

export function addControls(program: Command, command: Declare): void {
  program.commandsGroup('Control a job:');
  const control = () => import('../commands/control.js');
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
    { kinds: ['batch', 'agent'] },
  ).action(action(async () => (await control()).resume));
  addLimitFlags(
    onJob(
      'set',
      "Show a job's limits, or change them without interrupting it",
      'set summaries',
      'set summaries --concurrency 8 --budget 20',
      'set summaries --budget none',
    ),
    { kinds: ['batch', 'agent'], removable: true },
  ).action(action(async () => (await import('../commands/set.js')).set));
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
    'repair summaries --accept',
  )
    .option(
      '--accept',
      'keep the answers that you edited in results.jsonl, as corrections, or your changes to a workspace',
    )
    .action(action(async () => (await control()).repair));
  onJob(
    'prune',
    "Free the space of a batch's old revisions and their windows; every answer stays",
    'prune summaries --estimate',
    'prune summaries --keep 7 --windows --yes',
  )
    .option('--keep <n>', 'how many of the latest revisions stay (default: 1)', wholeNumber)
    .option('--windows', 'remove the windows of those that stay, too')
    .option('--estimate', 'print the space before and after, and stop')
    .option('-y, --yes', 'do not ask first')
    .action(action(async () => (await import('../commands/prune.js')).prune));
  onJob(
    'delete',
    'Remove a job, and all that is stored for it and that no other job uses. Its folder stays.',
    'delete summaries',
    'delete 3f9c --yes',
  )
    .option('-y, --yes', 'do not ask first')
    .option('--force', 'delete even with calls in flight, open Message Batches or unreachable services')
    .action(action(async () => (await import('../commands/delete.js')).remove));
}
