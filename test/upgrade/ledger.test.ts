import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkAgent } from '../reliability/checker/agent.js';
import { checkBatch } from '../reliability/checker/batch.js';
import { type Call, type Simulator, startSimulator } from '../simulator/index.js';
import { writeFolder } from './formats/folder.js';
import { restore } from './formats/ledger.js';
import { KEY, type Machine, machineAt, sqlAt } from './machine.js';
import type { Manifest, RecordedJob } from './manifest.js';
import { answer, isInFleet, isProbe } from './model.js';
import { breachesOfValue, factsOfRun, factsOfValue } from './printed.js';
import { releases } from './releases.js';

describe.for(releases())('the ledger and folders of $version', (release) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'stint-upgrade-')));
  const { jobs, batches, readings, windows }: Manifest = JSON.parse(release.read('manifest.json'));
  const bought: Call[] = JSON.parse(`[${release.read('calls.jsonl').trimEnd().split('\n')}]`);
  let model: Simulator;
  let servers: Machine;
  let machine: Machine;
  let sql: ReturnType<typeof sqlAt>;
  let temporalAddress: string;

  /** The provider has ended the batches by the time that the new release asks. */
  async function endBatches() {
    const provider = new Anthropic({ baseURL: model.url, apiKey: KEY }).messages.batches;
    for (const [at, { id, entries }] of batches.entries()) {
      await provider.create({ requests: entries as never });
      model.batches[at].id = id;
      await model.endBatch(id);
    }
  }

  beforeAll(async () => {
    model = await startSimulator({ script: answer });
    await endBatches();
    writeFolder(root, release.read('files.yaml', root));
    // A stack migrates its own database as it starts, so one lends its servers to another.
    mkdirSync(join(root, 'servers'));
    servers = machineAt(join(root, 'servers'), model);
    const stack = await servers.stint('up');
    temporalAddress = stack.temporalAddress;
    await sqlAt(stack.databaseUrl)('create database released');
    const url = Object.assign(new URL(stack.databaseUrl), { pathname: '/released' }).href;
    sql = sqlAt(url);
    const migrations = release.list('migrations').map((name) => release.read(`migrations/${name}`));
    await restore(sql, migrations, release.read('ledger.sql', root));
    machine = machineAt(root, model, { STINT_DATABASE_URL: url, TEMPORAL_ADDRESS: temporalAddress });
    await machine.stint('up');
  });

  afterAll(async () => {
    await machine?.run('down');
    await servers?.run('down');
    await model.close();
    rmSync(root, { recursive: true, force: true });
  });

  /** Has the checker judge a complete job, by the calls of both releases. */
  async function expectNothingBoughtTwice({ id, kind, folder = '', input, calls, before = {} }: RecordedJob) {
    const later = model.calls.filter((call) => !isInFleet(call));
    const evidence = { sql, calls: [...bought, ...later], folder: machine.path(folder), repeats: 0 };
    if (kind === 'agent') await checkAgent({ ...evidence, before, sent: machine.path('sent.txt') });
    if (input !== undefined) await checkBatch({ ...evidence, inputs: [machine.path(input)] });
    if (calls !== undefined)
      expect(await machine.stint(`status ${id}`)).toMatchObject({ failed: 0, spend: { calls } });
  }

  test.concurrent.for(jobs.filter(({ state }) => state === 'running'))(
    'goes on by itself, and buys nothing twice: $command',
    async (job) => {
      const { json } = await machine.run(`watch ${job.id} --json`);
      expect(json).toMatchObject({ state: 'complete' });
      await expectNothingBoughtTwice(job);
      if (job.kind !== 'probe') return;
      const asked = [...bought, ...model.calls].filter(isProbe).map(({ text }) => text);
      expect(new Set(asked).size).toBe(asked.length);
      expect(json.ok).toBe(json.total);
    },
  );

  test.for(jobs.filter(({ state }) => state === 'paused' || state === 'halted'))(
    'stays $state until a person acts: $command',
    async (job) => {
      const calls = model.calls.length;
      const code = job.state === 'paused' ? 5 : 3;
      expect(await machine.stint(`status ${job.id}`, code)).toMatchObject({ state: job.state });
      if (job.state === 'halted') await machine.run(`repair ${job.id}`);
      expect((await machine.run(`resume ${job.id} --json`)).json).toMatchObject({ state: 'complete' });
      expect(model.calls.length).toBeGreaterThan(calls);
      await expectNothingBoughtTwice(job);
    },
  );

  test.concurrent.for(jobs.filter(({ state }) => state === 'complete'))(
    'verifies, and the same command again changes nothing: $command',
    async ({ id, command, folder }) => {
      const results = () => readFileSync(machine.path(`${folder}/results.jsonl`), 'utf8');
      const [before, calls] = [results(), model.calls.length];
      const { revision } = JSON.parse(readFileSync(machine.path(`${folder}/progress.json`), 'utf8'));
      expect(await machine.stint(`verify ${id}`)).toMatchObject({ ok: true });
      expect(await machine.stint(command)).toMatchObject({ id, revision, state: 'complete' });
      expect([results(), model.calls.length]).toEqual([before, calls]);
    },
  );

  test.runIf(release.version === '0.1.0')(
    'the origin of each stored answer is worked out from its calls',
    async () => {
      const packed = jobs.find(({ command }) => command.includes('--pack')) as RecordedJob;
      const early = bought.filter((call) => call.text.includes('<record id=')).length;
      const [{ count }] = await sql(
        `select count(*)::int from stint.answers where job_id = $1 and packed and model = 'claude-haiku-5-5'
         and created_at < (select max(applied_at) from stint.migrations)`,
        [packed.id],
      );
      expect(count).toBeGreaterThan(early);
      expect((await machine.run(`status ${packed.id} --json`)).json.origins[0].origin).toBe('packed');
    },
  );

  test('each stored window is shown byte for byte', async () => {
    await Promise.all(
      Object.entries(windows).map(async ([words, request]) =>
        expect((await machine.run(`window ${words} --request`)).stdout, words).toBe(request),
      ),
    );
  });

  test('commands print the fields that they did, and exit as they did', async () => {
    await Promise.all(
      Object.entries(readings).map(async ([words, before]) =>
        expect(breachesOfValue(before, await factsOfRun(machine, words)), `stint ${words}`).toEqual([]),
      ),
    );
  });

  test('its search index answers a question', async () => {
    const [hit] = await machine.stint('search which kettles were unheardof --job scheduled');
    expect(hit).toMatchObject({ matched: 'some', folder: machine.path('scheduled') });
    const { records } = await machine.stint(`show scheduled ${hit.index} --around 0`);
    expect(records).toMatchObject([{ index: hit.index, text: expect.stringContaining('Kettle') }]);
  });

  test('a run of its schedule buys only the record that is new', async () => {
    const [{ job: id }] = await machine.stint('schedule list');
    const job = jobs.find((each) => each.id === id) as RecordedJob;
    appendFileSync(
      machine.path(job.input ?? ''),
      `${JSON.stringify({ id: 'new', text: 'A later record' })}\n`,
    );
    const progress = () => JSON.parse(readFileSync(machine.path(`${job.folder}/progress.json`), 'utf8'));
    const calls = model.calls.length;

    // Temporal's schedule would go on starting the type, on the queue, that the release gave it.
    const [{ id: ledger }] = await sql('select id from stint.identity');
    const connection = await Connection.connect({ address: temporalAddress });
    await new Client({ connection }).workflow
      .execute('scheduledRun', { workflowId: 'later', taskQueue: `stint-${ledger}`, args: [id] })
      .finally(() => connection.close());

    expect(model.calls.slice(calls)).toHaveLength(1);
    const before = JSON.parse(parse(release.read('files.yaml'))[`${job.folder}/progress.json`]);
    expect(progress().revision).toBe(before.revision + 1);
    expect(breachesOfValue(factsOfValue('progress', before), factsOfValue('progress', progress()))).toEqual(
      [],
    );
    await expectNothingBoughtTwice(job);
  });
});
