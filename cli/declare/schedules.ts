import type { Command } from 'commander';
import { action, type Declare, JOB } from './parts.js';

const JSON_FLAG = ['--json', 'put only JSON on stdout'] as const;

export function addSchedules(command: Declare): void {
  const code = () => import('../commands/schedule.js');
  const schedule: Command = command(
    'schedule',
    'Run a batch again at set times, on whatever its input then holds',
    "schedule add ~/chats --out index --cron '0 3 * * *'",
    'schedule list',
    'schedule run index',
    'schedule remove index',
  );
  // The parent takes --json wherever it stands, so each subcommand is handed the parent's options too.
  schedule.hook('preAction', (parent, child) => void child.setOptionValue('json', parent.opts().json));

  schedule
    .command('add')
    .description("Set a job's schedule; each run uses the options that its folder remembers")
    .argument('<input...>', 'files, folders or globs')
    .requiredOption('--out <dir>', 'the output folder of a job that has been run')
    .requiredOption('--cron <times>', "five cron fields, or '@daily', '@every 6h' and the like")
    .option('--time-zone <name>', "such as Europe/Paris (default: this machine's)")
    .option(...JSON_FLAG)
    .action(action(async () => (await code()).add));
  schedule
    .command('list')
    .description('List the schedules, with the next run and how the last one ended')
    .option(...JSON_FLAG)
    .action(action(async () => (await code()).list));
  schedule
    .command('run')
    .description("Run a job's schedule now, and say how the run ended")
    .argument(...JOB)
    .option(...JSON_FLAG)
    .action(action(async () => (await code()).run));
  schedule
    .command('remove')
    .description("Remove a job's schedule, and leave the job as it is")
    .argument(...JOB)
    .option(...JSON_FLAG)
    .action(action(async () => (await code()).remove));
  schedule
    .command('reread', { hidden: true })
    .argument('<id>')
    .action(action(async () => (await code()).reread));
}
