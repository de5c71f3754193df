/** One service, with TLS to Postgres and to Temporal, which these tests use in turn. */
import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import proto from '@temporalio/proto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { pause, resume } from '../../client/jobs/control.js';
import { addSchedule, listSchedules, rereadInput } from '../../client/jobs/schedules.js';
import { status } from '../../client/jobs/watch.js';
import { Session } from '../../client/session.js';
import { settingsFrom } from '../../core/environment/settings.js';
import { scheduleId } from '../../core/temporal/schedules.js';
import { connectLedger, connectTemporal } from '../../workers/connect.js';
import { defaultAnswer, errors, type Simulator, startSimulator } from '../simulator/index.js';
import type { Env } from '../support/command.js';
import { REPOSITORY, readCompose } from '../support/compose.js';
import { kill, stepper } from '../support/faults.js';
import { messages, numberOf } from '../support/product.js';
import { startTopology, type Topology } from '../support/topology.js';
import { gate, until } from '../support/wait.js';

type Worker = Awaited<ReturnType<Topology['start']>>;

let model: Simulator;
let fleet: Topology;
let session: Session;
let temporal: Client;
const workers: Worker[] = [];

const settingsWith = (changes: Env) => settingsFrom({ ...fleet.environmentOf('folder-host'), ...changes });
const path = (name: string) => join(fleet.data, name);
const write = (name: string, rows: unknown[]) =>
  writeFileSync(path(name), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
const lines = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const results = (out: string) => lines(readFileSync(path(`${out}/results.jsonl`), 'utf8'));
const reaches = (job: string, state: string) =>
  until(async () => status(session, job).then((now) => now.state === state && now.settled));

async function start(service: 'worker' | 'folder-host', changes: Env = {}) {
  const worker = await fleet.start(service, { STINT_LOG_LEVEL: 'debug', ...changes });
  workers.push(worker);
  return worker;
}

async function get({ metrics }: Worker, route: string) {
  const response = await fetch(new URL(route, metrics));
  return `${response.status} ${(await response.text()).trim()}`;
}

async function scrape({ metrics }: Worker) {
  const samples = (await (await fetch(metrics)).text()).matchAll(/^(stint_\S+) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

beforeAll(async () => {
  model = await startSimulator();
  fleet = await startTopology({ model, secure: true, production: true });
  session = await Session.open(await settingsWith({}), { ANTHROPIC_BASE_URL: model.url });
  const connection = await Connection.connect({ address: fleet.temporalAddress });
  temporal = new Client({ connection, namespace: fleet.namespace });
});

afterAll(async () => {
  await Promise.all([session?.close(), temporal?.connection.close()]);
  await fleet?.close();
  await model.close();
});

test('the compose file pins its images, listens on loopback, and has no secret of its own', () => {
  for (const name of ['POSTGRES_PASSWORD', 'LEDGER_PASSWORD', 'TEMPORAL_PASSWORD', 'STINT_API_TOKEN'])
    expect(() => readCompose({ ...fleet.secrets, [name]: '' })).toThrow(name);
  for (const { image, ports = [], restart, healthcheck } of Object.values(readCompose(fleet.secrets))) {
    if (image !== undefined) expect(image).toMatch(/:\d+\.\d+/);
    for (const port of ports) expect(port).toMatch(/^127\.0\.0\.1:/);
    expect(restart).toMatch(healthcheck === undefined ? /^on-failure/ : /^unless-stopped$/);
  }
  // The image is built from an allow-list, which must not fall behind the compiler's.
  const sent = readFileSync(`${REPOSITORY}.dockerignore`, 'utf8').split('\n');
  for (const folder of JSON.parse(readFileSync(`${REPOSITORY}tsconfig.json`, 'utf8')).include)
    expect(sent).toContain(`!${folder}`);
});

test('a worker checks both certificates, and says at once when a service refuses it', async () => {
  const url = String(fleet.environmentOf('worker').STINT_DATABASE_URL);
  const ledgerAt = async (changed: string) =>
    connectLedger(await settingsWith({ STINT_DATABASE_URL: changed }));
  await expect(ledgerAt(url.replace(/\?.*/, ''))).rejects.toThrow(/no encryption/);
  await expect(ledgerAt(url.replace(/&sslrootcert.*/, ''))).rejects.toThrow(/certificate/);

  const temporalWith = async (changes: Env) => connectTemporal(await settingsWith(changes));
  const refused = { code: 'temporal-refused' };
  await expect(temporalWith({ TEMPORAL_API_KEY: 'another-key' })).rejects.toMatchObject(refused);
  await expect(temporalWith({ TEMPORAL_TLS_SERVER_NAME: 'another.invalid' })).rejects.toMatchObject(refused);
  const byCertificate = await temporalWith({
    TEMPORAL_API_KEY: undefined,
    TEMPORAL_TLS_CLIENT_CERT_PATH: fleet.certificates?.cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: fleet.certificates?.key,
  });
  await byCertificate.close();
});

test('a worker with no disk does the calls, waits for the folder host by name, and drains on SIGTERM', async () => {
  const steps = stepper(model);
  write('in/parcels.jsonl', messages(40));
  const [diskless, submitted] = await Promise.all([
    start('worker'),
    fleet.stint('run in/parcels.jsonl --out out/parcels --concurrency 4 --detach --json'),
  ]);
  const job = submitted.json.id;
  if (fleet.dataSeenBy) expect(fleet.dataSeenBy(diskless.pid)).toEqual([]);
  expect(await get(diskless, '/readyz')).toBe('200 ready');
  expect(submitted.json).toMatchObject({
    state: 'waiting',
    reason: { code: 'no-worker', message: expect.stringContaining('folder-host') },
  });
  // The command has started no worker of its own.
  expect(await scrape(diskless)).toMatchObject({
    stint_ledger_workers: 1,
    stint_ledger_absent_hosts: 1,
    stint_ledger_pending_records: 40,
    'stint_ledger_jobs{state="waiting"}': 1,
  });

  const keyless = await start('folder-host', { ANTHROPIC_API_KEY: undefined });
  await model.waitForCalls(1);
  await steps.advance(8);
  const completions = 'stint_calls_total{model="claude-haiku-5-5",outcome="completion"}';
  await until(async () => {
    const now = await scrape(diskless);
    return now[completions] >= 8 && now.stint_calls_in_flight > 0;
  });
  expect(await scrape(keyless)).not.toHaveProperty([completions]);

  kill(diskless.pid, 'SIGTERM');
  await until(async () => (await get(diskless, '/readyz')) === '503 draining');
  expect(await get(diskless, '/healthz')).toBe('200 ok');
  steps.release();
  expect((await diskless.done).code).toBe(0);
  expect((await status(session, job)).done).toBe(model.calls.length);

  await start('worker');
  await reaches(job, 'complete');
  expect(model.calls).toHaveLength(40);
  const answers = model.calls.toSorted((a, b) => numberOf(a) - numberOf(b));
  expect(results('out/parcels').map(({ output }) => output)).toEqual(
    answers.map(({ text }) => defaultAnswer(text).trim()),
  );
});

describe('a schedule', () => {
  const NEVER = '0 3 29 2 *';
  let job: string;
  const timer = () => temporal.schedule.getHandle(scheduleId(job));
  const shown = async () => (await listSchedules(session, job))[0];

  /** Under the schedule's own policy for overlaps, which the SDK's `trigger` would override. */
  const trigger = () =>
    temporal.workflowService.patchSchedule({
      namespace: fleet.namespace,
      scheduleId: scheduleId(job),
      requestId: randomUUID(),
      patch: { triggerImmediately: {} },
    });

  /** Has Temporal start a run. Workflows are named by the second, so an ended one may share its id. */
  async function startRun() {
    const before = (await timer().describe()).info.numActionsTaken;
    await trigger();
    const { info } = await until(async () => {
      const now = await timer().describe();
      return now.info.numActionsTaken > before && now;
    });
    const { workflowId, firstExecutionRunId } =
      info.recentActions[info.recentActions.length - 1].action.workflow;
    return temporal.workflow.getHandle(workflowId, firstExecutionRunId);
  }

  /** The code with which a run fails in Temporal, or null. */
  async function failureOf(run: Awaited<ReturnType<typeof startRun>>) {
    const code = await run.result().then(
      () => null,
      (error) => error.cause.type,
    );
    await until(async () => (await shown()).state === 'active');
    expect((await shown()).lastRun?.failure?.code ?? null).toBe(code);
    return code;
  }

  test('reads the folder again on its host, buys only what is new, and never overlaps', async () => {
    const added = await fleet.stint([
      ...'schedule add in/parcels.jsonl --out out/parcels --time-zone Asia/Tokyo --json --cron'.split(' '),
      NEVER,
    ]);
    expect(added.json).toMatchObject({ state: 'active', lastRun: null });
    expect(added.json.nextRun).toMatch(/-02-28T18:00:00/);
    job = added.json.job;

    const held = gate();
    model.configure({ script: () => held.opened });
    write('in/parcels.jsonl', messages(43));
    const run = await startRun();
    await model.waitForCalls(41);
    await trigger();
    await until(async () => (await timer().describe()).info.numActionsSkippedOverlap === 1);
    expect((await shown()).state).toBe('running');
    held.open();
    expect(await failureOf(run)).toBeNull();
    expect(results('out/parcels')).toHaveLength(43);
    expect(model.calls).toHaveLength(43);
  });

  test('is left as it was by a bad change', async () => {
    const good = {
      inputs: [path('in/parcels.jsonl')],
      out: path('out/parcels'),
      cron: NEVER,
      timeZone: 'UTC',
    };
    const before = await shown();
    for (const [change, code] of [
      [{ cron: 'nightly' }, 'bad-schedule'],
      [{ timeZone: 'Mars/Olympus' }, 'bad-schedule'],
      [{ out: path('out/other') }, 'no-such-job'],
      [{ inputs: ['-'] }, 'bad-usage'],
    ] as const) {
      await expect(addSchedule(session, { ...good, ...change })).rejects.toMatchObject({
        kind: 'usage',
        code,
      });
    }
    expect(await shown()).toEqual(before);
  });

  test('shows a failed run in Temporal, in its list and in the metrics', async () => {
    renameSync(path('in/parcels.jsonl'), path('in/away'));
    const run = await startRun();
    expect(await failureOf(run)).not.toBeNull();
    expect((await fleet.stint('schedule list')).stdout).toMatch(/Last run +failed.*\n.*in\/parcels\.jsonl/);
    expect(await scrape(workers[1])).toMatchObject({ stint_ledger_failing_schedules: 1 });
    const history = Buffer.from(
      proto.temporal.api.history.v1.History.encode(await run.fetchHistory()).finish(),
    );
    expect(history.toString()).toContain(job);
    expect(history.toString()).not.toContain('parcels.jsonl');
    expect(results('out/parcels')).toHaveLength(43);
  });

  test('never resumes a halted or paused job', async () => {
    write('in/parcels.jsonl', messages(45));
    const whole = readFileSync(path('out/parcels/results.jsonl'), 'utf8');
    writeFileSync(path('out/parcels/results.jsonl'), whole.replace('"m7"', '"m8"'));
    expect(await failureOf(await startRun())).toBe('job-halted');
    writeFileSync(path('out/parcels/results.jsonl'), whole);
    expect(await failureOf(await startRun())).toBe('job-halted');
    expect(model.calls).toHaveLength(43);

    // The endpoint's complaint quotes the record, which the next test looks for in the logs.
    const held = gate();
    model.configure({
      script: (call) => held.opened.then(() => errors.invalidRequest({ message: call.text })),
    });
    await resume(session, job, {});
    await model.waitForCalls(44);
    await pause(session, job);
    held.open();
    await reaches(job, 'paused');
    expect(await failureOf(await startRun())).toBe('job-paused');

    // Nor does a pause lose to a run that is already reading the input.
    await rereadInput(session, job).finally(() => process.chdir(REPOSITORY));
    expect((await status(session, job)).state).toBe('paused');
  });

  test('says when Temporal has lost it, and can be removed', async () => {
    await timer().delete();
    await until(async () => (await shown()).state === 'missing');
    rmSync(path('in/parcels.jsonl'));
    expect((await fleet.stint('schedule remove out/parcels --json')).json).toEqual({ job, removed: true });
    expect(await listSchedules(session)).toEqual([]);
  });
});

test('logs are JSON lines that follow each job, and hold no record, answer or secret', async () => {
  const logged = workers.map(({ output }) => output.stderr).join('');
  const states = lines(logged).flatMap(({ state }) => state ?? []);
  expect(states).toEqual(expect.arrayContaining(['running', 'complete', 'halted', 'paused']));
  expect(lines(workers[0].output.stderr).at(-1)).toMatchObject({ level: 'info', msg: 'worker stopped' });

  const seen = logged + (await get(workers[1], '/metrics')) + (await get(workers[2], '/metrics'));
  const answers = results('out/parcels').flatMap(({ output }) => output ?? []);
  for (const hidden of ['left depot', ...answers, ...Object.values(fleet.secrets)])
    expect(seen).not.toContain(hidden);
});
