import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { attentionLink } from '../../core/temporal/links.js';
import { form } from '../api/support.js';
import { checkBatch } from '../reliability/checker/batch.js';
import { openPage } from '../support/browser.js';
import { operate } from '../support/dashboard.js';
import { kill, stepper } from '../support/faults.js';
import { messages, test } from '../support/product.js';
import { startTopology } from '../support/topology.js';
import { until } from '../support/wait.js';

// A browser suffers most when the cores are shared.
vi.setConfig({ testTimeout: 480_000 });

const [RECORDS, CONCURRENCY] = [1000, 6];

test('a job from HTTP outlives one of its three workers, halts on tampering, and is repaired in the Temporal UI', async ({
  model,
}) => {
  const service = await startTopology({ model });
  onTestFinished(service.close);
  const [{ folderHost, workers, api }, { page }] = await Promise.all([service.up(), openPage()]);
  const steps = stepper(model);
  async function call(path: string, body?: FormData) {
    const headers = { authorization: `Bearer ${service.secrets.STINT_API_TOKEN}` };
    const response = await fetch(api.url + path, { method: body ? 'POST' : 'GET', headers, body });
    return JSON.parse(await response.text());
  }

  const input = messages(RECORDS)
    .map((row) => `${JSON.stringify(row)}\n`)
    .join('');
  const { job } = await call(
    '/v1/jobs',
    form({ 'in.jsonl': input }, { limits: { concurrency: CONCURRENCY } }),
  );
  const status = () => call(`/v1/jobs/${job.id}`);
  const workersWith = async (condition: string) =>
    (await service.sql(`select distinct worker from stint.leases where ${condition}`)).map(
      (row) => row.worker,
    );
  while ((await workersWith(`kind = 'stint' and finished > 0`)).length < 3) await steps.advance(10);
  await steps.advancePast(10);
  await until(async () => (await status()).cursor >= 10);

  const results = join(job.out, 'results.jsonl');
  const { dataSeenBy } = service;
  if (dataSeenBy)
    expect([folderHost, ...workers].map(({ pid }) => dataSeenBy(pid))).toEqual([['in', 'out'], [], []]);

  const busy = await workersWith(`state = 'held'`);
  kill([(workers.find(({ worker }) => busy.includes(worker)) ?? workers[0]).pid]);
  const published = readFileSync(results, 'utf8');
  const tampered = `${published.slice(0, published.indexOf('"m3"'))}"XX"`;
  writeFileSync(results, tampered, { flag: 'r+' });
  model.configure({ latency: 100 });
  steps.release();

  const ui = await operate(page, (await service.start('dashboard')).link);
  await ui.openFrom(attentionLink(String(service.ui), service.namespace), job.workflowId);
  const report = await ui.read('is halted');
  expect(report).toMatch(/What to do: Send repair.*results\.jsonl, record 3: line changed/s);
  expect(report).not.toMatch(/XX|Parcel/);
  expect(readFileSync(results, 'utf8')).toContain(tampered);

  model.configure({ latency: 0 });
  expect(await ui.send('repair')).toBeNull();
  await until(async () => {
    const { state, settled } = await status();
    return state === 'complete' && settled;
  });
  await ui.read('is complete');

  const [kept] = readdirSync(join(job.out, 'found'));
  expect(readFileSync(join(job.out, 'found', kept, 'results.jsonl'), 'utf8')).toContain(tampered);
  const inputs = [join(service.data, 'in', 'in.jsonl')];
  writeFileSync(inputs[0], input);
  await checkBatch({ sql: service.sql, calls: model.calls, folder: job.out, inputs });
  expect(model.calls.length).toBeLessThanOrEqual(RECORDS + 1.1 * CONCURRENCY);
  expect(await workersWith(`kind = 'folder'`)).toEqual([folderHost.worker]);
});
