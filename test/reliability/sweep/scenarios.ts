/** The small jobs that are swept. Each runs to its end, and is then judged by the checker. */
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause, repair, resume, retry } from '../../../client/jobs/control.js';
import type { Options } from '../../../schema/jobs/options.js';
import { errors } from '../../simulator/index.js';
import { checkAgent } from '../checker/agent.js';
import { checkBatch } from '../checker/batch.js';
import * as jobs from '../jobs.js';
import * as workloads from '../workloads.js';
import type { Trial } from './trial.js';

const CONCURRENCY = 2;
/** Of the mixed records: two that are answered, a duplicate, an empty one, one that is refused, and one more. */
const RECORDS = [0, 1, 2, 4, 6, 7];
const CALLS_OF_FIRST_PAGE = 2;

export interface Scenario {
  /** The operations that it is there for. The rest are much the same in a scenario that aims at them. */
  aims: RegExp;
  run(trial: Trial): Promise<void>;
}

/** These lose no call, since the worker still holds the answer and can send it again. */
const HARMLESS = ['full disk', 'short write', 'lost reply'];
const losses = (trial: Trial) => trial.fired.filter(({ fault }) => !HARMLESS.includes(fault)).length;

async function complete(trial: Trial, jobId: string, kind: 'batch' | 'new batch' = 'batch'): Promise<void> {
  const { state, reason, checkpoint } = await trial.drive(jobId, kind);
  assert.equal(
    state,
    'complete',
    `The job is ${state}: ${JSON.stringify([reason, checkpoint?.discrepancies])}`,
  );
}

async function startBatch(trial: Trial, options: Options) {
  const { session, sql, model, root, topic } = trial.place;
  const folder = join(root, 'disk/new/out');
  mkdirSync(join(root, 'disk'));
  trial.mount(join(root, 'disk'));
  model.configure({ script: (call) => jobs.answerByText(call), batchEndsAfter: 'never' });
  const records = jobs.mixedRecords(topic, 8).filter((_, at) => RECORDS.includes(at));
  const inputs = [jobs.writeRecords(join(root, 'in.jsonl'), records)];
  const submit = () => jobs.startBatch(session, inputs, folder, { concurrency: CONCURRENCY, ...options });
  async function check(): Promise<void> {
    await trial.finish();
    const noZombies = trial.fired.every(({ fault }) => fault !== 'freeze');
    // Only a zombie can have a shipment bought twice: it may send one that its successor has given up on.
    const each = options.mode === 'batch' ? (noZombies ? 0 : RECORDS.length) : CONCURRENCY;
    await checkBatch({ sql, calls: model.calls, folder, inputs, noZombies, repeats: each * losses(trial) });
  }
  return { jobId: await submit(), folder, records, inputs, submit, check };
}

/** Each answer is committed alone, and one page is published while the stint is at work and one after it. */
function answerInTurn({ place, pace }: Trial, jobId: string): void {
  const total = 'select coalesce(sum(calls), 0)::int as calls from stint.spending where job_id = $1';
  place.model.configure({
    async script(call) {
      const earlier = place.model.calls.indexOf(call);
      await pace.until(async () => (await place.sql(total, [jobId]))[0].calls >= earlier);
      if (earlier === CALLS_OF_FIRST_PAGE) await pace.publishPage();
      return jobs.answerByText(call);
    },
  });
}

const batch = (options: Options) => async (trial: Trial) => {
  const { jobId, check } = await startBatch(trial, options);
  if (options.mode !== 'batch') answerInTurn(trial, jobId);
  trial.arm();
  await complete(trial, jobId);
  await check();
};

/** Faults begin once the job is complete, with whatever makes it write its files again. */
function rewrite(
  aims: RegExp,
  ask: (trial: Trial, job: Awaited<ReturnType<typeof startBatch>>) => Promise<(() => void) | undefined>,
): Scenario {
  const run = async (trial: Trial) => {
    const job = await startBatch(trial, {});
    await complete(trial, job.jobId);
    const checkMore = await ask(trial, job);
    trial.arm();
    await complete(trial, job.jobId);
    await job.check();
    checkMore?.();
  };
  return { aims, run };
}

/** No fault may let a call, or a write, get past damage that was done while the job was paused. */
async function tampered(trial: Trial): Promise<void> {
  const { session, model, topic } = trial.place;
  const { jobId, folder } = await startBatch(trial, {});
  const results = join(folder, 'results.jsonl');
  model.configure({
    async script(call) {
      if ([0, 1].some((n) => call.text.includes(`${topic} ${n}`))) return jobs.answerByText(call);
      await pause(session, jobId);
      return errors.overloaded();
    },
  });
  assert.equal((await trial.drive(jobId, 'batch')).state, 'paused');
  const damaged = readFileSync(results, 'utf8').replace('"r0"', '"r1"');
  writeFileSync(results, damaged);
  trial.syncAll();
  const calls = model.calls.length;
  await resume(session, jobId, {});
  trial.arm();
  const { state } = await trial.drive(jobId, 'batch');
  await trial.finish();
  assert.equal(model.calls.length, calls, 'A call was made on unchecked state.');
  assert.deepEqual([state, readFileSync(results, 'utf8')], ['halted', damaged]);
}

/** What the tools write. It leaves out drafts, since a zombie may be about to remove one. */
function workspaceFiles(folder: string): string[][] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.txt'))
    .sort()
    .map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
}

const agent =
  (steps: number, { skipped = 0, hasMail = false } = {}) =>
  async (trial: Trial) => {
    const { session, sql, model, root } = trial.place;
    model.configure({ script: jobs.agentScript(steps, skipped) });
    const job = await jobs.startAgent(session, root, hasMail);
    trial.mount(job.folder);
    trial.arm();
    let status = await trial.drive(job.jobId, 'agent');
    while (await jobs.settleDoubt(session, status, job.sent)) status = await trial.drive(job.jobId, 'agent');
    assert.equal(status.state, 'complete', `The job is ${status.state}: ${JSON.stringify(status.reason)}`);
    // The checker allows that an interrupted command took effect, but not when. It must have done so by now.
    const left = workspaceFiles(job.folder);
    await trial.finish();
    assert.deepEqual(workspaceFiles(job.folder), left, 'The workspace changed after the job was complete.');
    await checkAgent({ ...job, sql, calls: model.calls, repeats: losses(trial) });
  };

function ofWorkload(aims: RegExp, make: (topic: string) => workloads.Workload, kind?: 'new batch'): Scenario {
  async function run(trial: Trial) {
    const { session, sql, model, root, topic } = trial.place;
    const workload = make(topic);
    mkdirSync(join(root, 'disk'));
    trial.mount(join(root, 'disk'));
    model.configure({ script: workload.answer });
    const { jobId, check } = await workload.start(session, root, join(root, 'disk/out'));
    trial.arm();
    await complete(trial, jobId, kind);
    await trial.finish();
    await check({ sql, calls: model.calls }, losses(trial));
  }
  return { aims, run };
}

export const SCENARIOS: Record<string, Scenario> = {
  realtime: { aims: /./, run: batch({}) },
  packed: { aims: /^stint/, run: batch({ pack: 2 }) },
  shipped: { aims: /^pollShipments/, run: batch({ mode: 'batch' }) },

  small: ofWorkload(/^startBatch/, (topic) => workloads.batch(topic, 4, {}), 'new batch'),
  steps: ofWorkload(/^(nextBatchAction|publish|finish)/, (topic) => workloads.steps(topic, 2)),
  attachments: ofWorkload(/^stint/, (topic) => workloads.attachments(topic, 2)),
  fleet: ofWorkload(/^(tendFleet|settleWorkspace)/, () => workloads.fleet(1)),
  // Its last step has the old revision give up the rows that both have.
  revision: rewrite(/^(rewrite|finish.*shared_rows)/, async ({ place }, { inputs, records, submit }) => {
    const changed = records.with(1, { ...records[1], text: `${place.topic} changed` });
    inputs[0] = jobs.writeRecords(join(place.root, 'renamed.jsonl'), changed);
    await submit();
  }),

  // Its rewrite differs from a revision's only in what it commits.
  retry: rewrite(/^rewrite.*: (insert|update|rename)/, async ({ place }, { jobId, folder }) => {
    place.model.configure({ script: (call) => jobs.answerByText(call, false) });
    assert.equal(await retry(place.session, jobId, {}), 1);
    return () => assert.doesNotMatch(readFileSync(join(folder, 'results.jsonl'), 'utf8'), /"failed"/);
  }),

  repair: rewrite(/^rewrite/, async (trial, { jobId, folder }) => {
    const edit = 'What a person wrote.\n';
    writeFileSync(join(folder, 'results.jsonl'), edit);
    trial.syncAll();
    await repair(trial.place.session, jobId);
    return () => {
      const names = readdirSync(join(folder, 'found'), { recursive: true, encoding: 'utf8' });
      const copies = names.filter((name) => name.endsWith('results.jsonl'));
      assert(
        copies.some((name) => readFileSync(join(folder, 'found', name), 'utf8') === edit),
        'The edit is lost.',
      );
    };
  }),

  // Once its intent is committed, a repair must find the file as it copied it, whether or not that was synced.
  unsynced: rewrite(/^rewrite 1: write (results|in)/, async ({ place }, { jobId, folder }) => {
    writeFileSync(join(folder, 'results.jsonl'), 'What was never synced.\n'.repeat(50));
    await repair(place.session, jobId);
  }),

  tampered: { aims: /./, run: tampered },

  agent: { aims: /^(?!useTool 1:)/, run: agent(1) },
  edits: { aims: /^useTool [12]:/, run: agent(2) },
  command: { aims: /^useTool 1:/, run: agent(1, { skipped: 2 }) },
  mail: { aims: /^useTool 1:/, run: agent(1, { skipped: 3, hasMail: true }) },
};
