import { expect } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { serve } from '../api/support.js';
import { all, test } from '../library/support.js';
import { themesReply } from '../simulator/themes.js';
import { messages } from '../support/product.js';
import { EXAMPLE } from './support.js';

const { steps } = parse(EXAMPLE);
const records = (count: number) =>
  messages(count).map((row, n) => ({ ...row, gold: n < 2 ? 'other' : 'complaint' }));

test('the library samples, runs, scores, exports, revises and deletes a job with steps', async ({
  user,
  model,
  stint,
}) => {
  model.configure({ script: themesReply });
  const schema = z.object({ problems: z.array(z.string()) });
  const options = { out: user.path('out'), textField: 'text', steps: steps.with(1, { ...steps[1], schema }) };
  expect(await stint.estimate({ ...options, records: records(6) })).toMatchObject({
    records: 6,
    unknown: expect.any(String),
  });
  const sample = await stint.sample({ ...options, records: records(6) }, 2);
  expect(sample.rows?.triage.map(({ id }) => id)).toEqual(['m1', 'm4']);
  expect(await sample.eval({ truth: 'gold', step: 'triage' })).toMatchObject({ total: 2, correct: 1 });

  const job = await stint.submit({ ...options, records: records(6) });
  const streamed = await all(job.results());
  await job.wait();
  expect(streamed).toEqual(user.results());
  const [first] = await all(job.results({ step: 'theme', input: true }));
  expect(first).toMatchObject({
    output: 'Torn',
    input: { text: records(2)[1].text, fields: { gold: 'other' } },
  });
  expect(await job.eval({ truth: 'gold', step: 'triage' })).toMatchObject({ total: 6, correct: 4 });
  expect(await job.export({ out: user.path('triage.csv'), step: 'triage' })).toMatchObject({
    records: 6,
    format: 'csv',
  });

  await (await stint.submit({ ...options, records: records(7), until: 'triage' })).wait();
  expect((await job.revisions()).map(({ changes }) => changes?.added)).toEqual([undefined, 1]);
  await job.delete();
  await expect(job.status()).rejects.toMatchObject({ code: 'no-such-job' });
});

test('the HTTP API does the same', async ({ user, model }) => {
  model.configure({ script: themesReply });
  const { call, send, rest } = await serve(user);
  const body = { steps, input: { textField: 'text' }, records: records(6) };
  expect((await call('POST /v1/estimates', body)).json).toMatchObject({
    records: 6,
    unknown: expect.any(String),
  });
  expect(model.calls).toHaveLength(0);
  const sample = (await call('POST /v1/jobs', { ...body, sample: 2 })).json.job.id;
  await rest(sample);
  expect((await call(`GET /v1/jobs/${sample}/sample`)).json.rows.triage).toHaveLength(2);

  const { id } = (await call('POST /v1/jobs', body)).json.job;
  const job = `/v1/jobs/${id}`;
  expect(await rest(id)).toMatchObject({ state: 'complete' });
  expect((await call(`GET ${job}/results?step=found&input=true&limit=1`)).json.results).toMatchObject([
    { status: 'skipped', input: { text: records(1)[0].text } },
  ]);
  expect((await call(`GET ${job}/results?step=none`)).status).toBe(404);
  expect((await call(`GET ${job}/windows/0?step=theme`)).status).toBe(200);
  expect((await call(`GET ${job}/eval?truth=gold&step=triage&against=${sample}`)).json).toMatchObject({
    correct: 4,
    against: { shared: 2 },
  });
  expect(await (await send(`GET ${job}/export?format=csv&step=theme`)).text()).toContain('Torn: parcel #1#');

  const bought = model.calls.length;
  expect((await call(`POST ${job}/revisions`, { ...body, records: records(7) })).json.job).toMatchObject({
    id,
    revision: 2,
  });
  await rest(id);
  expect(model.calls).toHaveLength(bought + 1);
  expect((await call(`GET ${job}/revisions`)).json.revisions).toHaveLength(2);
  expect((await call(`DELETE ${job}`)).json).toEqual({ job: id, warnings: [] });
  expect((await call(`GET ${job}`)).status).toBe(404);

  const custom = { ...body, steps: [{ name: 'a', checks: [{ use: 'mine' }] }] };
  expect((await call('POST /v1/jobs', custom)).status).toBe(400);
  user.write('in.jsonl', messages(1));
  const theirs = (await user.stint('run in.jsonl --out theirs --json')).json.id;
  expect((await call(`POST /v1/jobs/${theirs}/revisions`, body)).status).toBe(409);
});
