/** The jobs that stay in the ledger. */
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { scheduleId } from '../../../core/temporal/schedules.js';
import { git } from '../../agent/support.js';
import { mixedRecords, writeRecords } from '../../reliability/jobs.js';
import type { Call } from '../../simulator/index.js';
import { stepOf } from '../../simulator/themes.js';
import { tickets } from '../../steps/fleet-support.js';
import { png } from '../../support/png.js';
import type { RecordedJob } from '../manifest.js';
import { isAgent, isInFleet, isOfImage, isProbe } from '../model.js';
import { about, type Recorder } from './recorder.js';
import { until } from './until.js';

type Scenario = (recorder: Recorder) => Promise<RecordedJob>;

/** It has halted, been repaired and retried, and been revised by its schedule. */
const scheduled: Scenario = async ({ stint, path, rests, temporal, sendUpdate }) => {
  const command = 'run scheduled.jsonl --out scheduled';
  writeRecords(path('scheduled.jsonl'), mixedRecords('Kettle', 8));
  const { id, workflowId } = await stint(command, 4);
  appendFileSync(path('scheduled/results.jsonl'), 'Not a result.\n');
  await stint('verify scheduled', 3);

  await rests(id, 'halted');
  for (const update of ['repair', 'retry'] as const) {
    await sendUpdate(workflowId, update);
    await rests(id, 'complete');
  }

  await stint('schedule add scheduled.jsonl --out scheduled --cron @yearly --time-zone UTC');
  writeRecords(path('scheduled.jsonl'), mixedRecords('Kettle', 10));
  await temporal.schedule.getHandle(scheduleId(id)).trigger();
  await until(async () => (await stint('schedule list'))[0].lastRun);
  return { id, kind: 'batch', command, folder: 'scheduled', input: 'scheduled.jsonl', state: 'complete' };
};

/** It has a job file, an index and a record that is split. */
const indexed: Scenario = async ({ stint, path }) => {
  const command = 'run depots.jsonl --out indexed --job job-files/batch-digest.yaml --window-tokens 1000';
  const texts = ['A van came.', 'A van left.', 'Fog, ü and \u0000.', 'The gate stuck. '.repeat(200)];
  writeRecords(
    path('depots.jsonl'),
    texts.map((text, n) => ({ depot: n % 2 ? 'north' : 'south', text })),
  );
  const { id } = await stint(command);
  return { id, kind: 'batch', command, folder: 'indexed', state: 'complete' };
};

/** Starts a job, and leaves it with `count` calls committed and more in flight. */
async function leaveRunning(
  recorder: Recorder,
  command: string,
  isOurs: (call: Call) => boolean,
  count: number,
) {
  const held = recorder.hold(isOurs, count);
  const { id } = await recorder.stint(`${command} --detach`);
  await held.reached();
  await until(async () => (await recorder.statusOf(id)).spend.calls >= count);
  return { id, command, state: 'running' as const };
}

const halfDone =
  (folder: string, topic: string, flags: string, calls: number): Scenario =>
  async (recorder) => {
    const input = `${folder}.jsonl`;
    writeRecords(recorder.path(input), mixedRecords(topic, 24));
    const job = await leaveRunning(recorder, `run ${input} --out ${folder} ${flags}`, about(topic), calls);
    await until(async () => (await recorder.statusOf(job.id)).cursor > 0);
    return { ...job, kind: 'batch', folder, input };
  };

const stopped =
  (state: 'paused' | 'halted', topic: string): Scenario =>
  async ({ stint, path, hold, rests, temporal }) => {
    const input = `${state}.jsonl`;
    const command = `run ${input} --out ${state} --concurrency 1`;
    writeRecords(path(input), mixedRecords(topic, 12));
    const held = hold(about(topic), 3);
    const { id, workflowId } = await stint(`${command} --detach`);
    await held.reached();
    await temporal.workflow.getHandle(workflowId).executeUpdate('pause');
    held.release();
    await rests(id, 'paused');
    if (state === 'halted') {
      appendFileSync(path('halted/results.jsonl'), 'Not a result.\n');
      await stint('verify halted', 3);
      await rests(id, state);
    }
    return { id, kind: 'batch', command, folder: state, input, state };
  };

/** In its third step, with its labels discovered. Six messages have four complaints, with six problems of four themes. */
const steps: Scenario = async (recorder) => {
  const rows = [0, 1, 2, 3, 4, 5].map((n) => ({ id: `m${n}`, text: `Van #${n}# came late.` }));
  writeRecords(recorder.path('themes.jsonl'), rows);
  const command = 'run themes.jsonl --out themes --job job-files/batch-themes.yaml --concurrency 1';
  const job = await leaveRunning(recorder, command, (call) => stepOf(call) !== undefined, 6 + 4 + 1 + 2);
  return { ...job, kind: 'batch', folder: 'themes', calls: 6 + 4 + 1 + 6 + 4 };
};

const images: Scenario = async (recorder) => {
  mkdirSync(recorder.path('pictures'));
  for (const n of [0, 1, 2]) writeFileSync(recorder.path(`pictures/${n}.png`), png(30 + n, 30));
  const command = 'run pictures/*.png --out images --job job-files/batch-images.yaml';
  return {
    ...(await leaveRunning(recorder, command, isOfImage, 1)),
    kind: 'batch',
    folder: 'images',
    calls: 3,
  };
};

/** One agent has committed to its branch, and the other has written its file in a worktree. */
const fleet: Scenario = async (recorder) => {
  const repository = recorder.path('repository');
  mkdirSync(repository);
  writeFileSync(`${repository}/README.md`, 'A project.\n');
  for (const args of ['init -q -b main --template=', 'add .', 'commit -qm Start'])
    git(repository, ...args.split(' '));
  writeRecords(recorder.path('tickets.jsonl'), tickets(2));
  const command = 'run tickets.jsonl --out fleet --job job-files/batch-fleet.yaml --workspace repository';
  return {
    ...(await leaveRunning(recorder, command, isInFleet, 3)),
    kind: 'batch',
    folder: 'fleet',
    calls: 4,
  };
};

/** One Message Batch has been collected, and another, of the requests that expired, is at the provider. */
const shipped: Scenario = async ({ stint, path, model, statusOf }) => {
  const command = 'run shipped.jsonl --out shipped --mode batch';
  writeRecords(path('shipped.jsonl'), mixedRecords('Crate', 24));
  const { id } = await stint(`${command} --detach`);
  await until(() => model.batches[0]);
  await model.endBatch(model.batches[0].id, (_entry, index) => (index < 4 ? 'run' : 'expired'));
  await until(() => model.batches[1]);
  await until(async () => {
    const { cursor, shipments } = await statusOf(id);
    return cursor > 0 && shipments[0]?.id === model.batches[1].id;
  });
  return { id, kind: 'batch', command, folder: 'shipped', input: 'shipped.jsonl', state: 'running' };
};

/** In the middle of its second stint, so the next window must repeat the stored ones to the byte. */
const agent: Scenario = async (recorder) => {
  const before = { 'README.md': 'A project.\n' };
  mkdirSync(recorder.path('workspace'));
  for (const [name, text] of Object.entries(before)) writeFileSync(recorder.path(`workspace/${name}`), text);
  const job = await leaveRunning(
    recorder,
    'agent job-files/agent-notes.yaml --workspace workspace',
    isAgent,
    6,
  );
  return { ...job, kind: 'agent', folder: 'workspace', before };
};

const probe: Scenario = async (recorder) => {
  const command = 'probe --tasks needle --lengths 1000 --depths 0,50,100 --trials 2 --concurrency 2';
  return { ...(await leaveRunning(recorder, command, isProbe, 4)), kind: 'probe' };
};

export const FINISHED = [scheduled, indexed];

export const UNFINISHED = [
  halfDone('realtime', 'Parcel', '--concurrency 1', 8),
  halfDone('packed', 'Pallet', '--concurrency 1 --pack 4', 2),
  halfDone('openai', 'Barrel', '--concurrency 1 --provider openai --model gpt-5-mini', 4),
  stopped('paused', 'Teapot'),
  stopped('halted', 'Saucer'),
  shipped,
  steps,
  images,
  fleet,
  agent,
  probe,
];

/** They print the same whatever the unfinished jobs are doing. */
export const READINGS = [
  'status indexed',
  'verify indexed',
  'revisions scheduled',
  'export indexed',
  'search Kettle --job scheduled',
  'trace scheduled Kettle',
  'inspect depots.jsonl',
  'note workspace',
  'changes workspace --from 1 --to 2',
  'window workspace 2',
  'diff workspace 2',
  'status nothing',
  'show scheduled 1',
  'why indexed 0',
  'labels themes',
];

export const WINDOWS = ['scheduled 0', 'packed 0', 'shipped 0', 'workspace 6', 'openai 0', 'images 0'];
