import { type Command, InvalidArgumentError } from 'commander';
import type { Place } from '../../schema/calls/shown-window.js';
import { STEP, wholeNumber } from './flags.js';
import { action, type Declare, JOB } from './parts.js';

const PLACE = 'a turn (from 1), a record (from 0) or a group (g0); 12:2 is the second call made for 12';

function place(text: string): Place {
  const [, group, number, call] = /^(g)?(\d{1,9})(?::([1-9]\d{0,8}))?$/.exec(text) ?? [];
  if (number === undefined) throw new InvalidArgumentError(`Give ${PLACE}.`);
  return { number: Number(number), ...(call && { call: Number(call) }), ...(group && { group: true }) };
}

export function addWindows(program: Command, command: Declare): void {
  program.commandsGroup('See what the model saw:');
  const windows = () => import('../commands/windows.js');
  const onJob: Declare = (...args) => command(...args).argument(...JOB);

  onJob(
    'window',
    "Show a turn's or a record's window: its sections and their tokens, or the exact request",
    'window . 12',
    'window summaries 237 --text',
    'window summaries 237:1 --request > request.json',
  )
    .argument('<turn>', PLACE, place)
    .option('--text', 'print each section whole')
    .option('--request', 'print the body of the request, byte for byte')
    .option(...STEP)
    .option('--revision <n>', "a batch's earlier revision (default: the latest)", wholeNumber)
    .action(action(async () => (await windows()).window));

  onJob(
    'diff',
    'Compare two windows: what was added, dropped and changed, and whether the cached prefix broke',
    'diff . 12',
    'diff . 12 40',
    'diff summaries 237 --revision 1',
    'diff old-summaries 237 --with summaries',
  )
    .argument('<turn>', `${PLACE}. Alone, it is compared with the one before.`, place)
    .argument('[other]', 'the turn or record to compare it with', place)
    .option(...STEP)
    .option('--with <job>', 'take the second window from another job')
    .option('--revision <n>', "take the first window from a batch's earlier revision", wholeNumber)
    .option('--stat', 'list the sections without their text')
    .option('--text', 'leave out none of the text that differs')
    .action(action(async () => (await windows()).diff));

  onJob(
    'trace',
    'Show which windows held a phrase, how deep in them, and where it vanished',
    "trace . 'Do not touch migrations/'",
  )
    .argument('<phrase...>', 'found whatever its case and spacing')
    .action(action(async () => (await windows()).trace));

  onJob(
    'report',
    'Write one self-contained HTML page about a job: its themes, windows, spend, failures and checkpoints',
    'report summaries',
    'report . --out /tmp/agent.html',
  )
    .option(...STEP)
    .option('--out <file>', 'the file to write, or - for stdout (default: stint-report-<id>.html)')
    .action(action(async () => (await import('../commands/report.js')).report));
}
