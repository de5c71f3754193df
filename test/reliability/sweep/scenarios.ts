/** The small jobs that are swept. Each runs to its end, and is then judged by the checker. */
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pause, repair, resume, retry } from '../../../client/control.js';
import type { Options } from '../../../schema/options.js';
import { errors } from '../../simulator/index.js';
import { checkAgent } from '../checker/agent.js';
import { checkBatch } from '../checker/batch.js';
import * as jobs from '../jobs.js';
import type { Trial } from './trial.js';

const CONCURRENCY = 2;
const RECORDS = 12;
const AGENT_STEPS = 4;

/** These lose no call, since the worker still holds the answer and can send it again. */
const HARMLESS = ['full disk', 'short write', 'lost reply'];
const losses = (trial: Trial) => trial.fired.filter(({ fault }) => !HARMLESS.includes(fault)).length;

async function complete(trial: Trial, jobId: string): Promise<void> {
  const { state, reason, checkpoint } = await trial.drive(jobId, 'batch');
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
  // The last record is slow, so that some lines are published while a stint is at work.
  model.configure({
    script: (call) => jobs.answerByText(call),
    latency: (call) => (call.text.includes(`${topic} ${RECORDS - 1}`) ? 400 : 0),
  });
  const records = jobs.mixedRecords(topic, RECORDS);
  const inputs = [jobs.writeRecords(join(root, 'in.jsonl'), records)];
  const submit = () => jobs.startBatch(session, inputs, folder, { concurrency: CONCURRENCY, ...options });
  async function check(): Promise<void> {
    await trial.finish();
    const noZombies = trial.fired.every(({ fault }) => fault !== 'freeze');
    // Only a zombie can have a shipment bought twice: it may send one that its successor has given up on.
    const each = options.mode === 'batch' ? (noZombies ? 0 : RECORDS) : 2 * CONCURRENCY;
    await checkBatch({ sql, calls: model.calls, folder, inputs, noZombies, repeats: each * losses(trial) });
  }
  return { jobId: await submit(), folder, records, inputs, submit, check };
}

const batch = (options: Options) => async (trial: Trial) => {
  const { jobId, check } = await startBatch(trial, options);
  trial.arm();
  await complete(trial, jobId);
  await check();
};

/** Faults begin once the job is complete, with whatever makes it write its files again. */
function rewrite(
  ask: (trial: Trial, job: Awaited<ReturnType<typeof startBatch>>) => Promise<(() => void) | undefined>,
) {
  return async (trial: Trial) => {
    const job = await startBatch(trial, {});
    trial.place.model.configure({ latency: 0 });
    await complete(trial, job.jobId);
    const checkMore = await ask(trial, job);
    trial.arm();
    await complete(trial, job.jobId);
    await job.check();
    checkMore?.();
  };
}

export const SCENARIOS: Record<string, (trial: Trial) => Promise<void>> = {
  realtime: batch({}),
  packed: batch({ pack: 3 }),
  shipped: batch({ mode: 'batch' }),

  revision: rewrite(async ({ place }, { inputs, records, submit }) => {
    const changed = records.with(1, { ...records[1], text: `${place.topic} changed` });
    inputs[0] = jobs.writeRecords(join(place.root, 'renamed.jsonl'), changed);
    await submit();
  }),

  retry: rewrite(async ({ place }, { jobId, folder }) => {
    place.model.configure({ script: (call) => jobs.answerByText(call, false) });
    assert.equal(await retry(place.session, jobId, {}), 1);
    return () => assert.doesNotMatch(readFileSync(join(folder, 'results.jsonl'), 'utf8'), /"failed"/);
  }),

  repair: rewrite(async (trial, { jobId, folder }) => {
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

  /** No fault may let a call, or a write, get past damage that was done while the job was paused. */
  async tampered(trial) {
    const { session, model, topic } = trial.place;
    const { jobId, folder } = await startBatch(trial, {});
    const results = join(folder, 'results.jsonl');
    model.configure({
      latency: 0,
      async script(call) {
        if (!call.text.includes(`${topic} ${RECORDS - 1}`)) return jobs.answerByText(call);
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
  },

  async agent(trial) {
    const { session, sql, model, root } = trial.place;
    model.configure({ script: jobs.agentScript(AGENT_STEPS), latency: 0 });
    const agent = await jobs.startAgent(session, root);
    trial.mount(agent.folder);
    trial.arm();
    let status = await trial.drive(agent.jobId, 'agent');
    while (await jobs.settleDoubt(session, status, agent.sent))
      status = await trial.drive(agent.jobId, 'agent');
    assert.equal(status.state, 'complete', `The job is ${status.state}: ${JSON.stringify(status.reason)}`);
    await trial.finish();
    await checkAgent({ ...agent, sql, calls: model.calls, repeats: losses(trial) });
  },
};
