import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { findStack } from '../../workers/stack/index.js';
import { messages, test } from '../support/product.js';
import { until } from '../support/wait.js';
import { serve } from './support.js';

test('a server keeps the embedded stack from its idle stop, and outlives `stint down`', async ({ user }) => {
  const idle = { STINT_IDLE_MINUTES: '0.1' };
  const api = await serve(user, '', idle);
  const { pids } = await user.stack();
  // What is promised is that nothing happens in this time, which is twice the limit.
  await setTimeout(12_000);
  expect((await findStack(user.env))?.pids).toEqual(pids);

  await user.stint('down');
  expect((await api.call('GET /healthz')).status).toBe(200);
  expect((await api.call('GET /readyz')).status).toBe(503);
  expect((await api.call('GET /v1/jobs')).json.error.code).toBe('unavailable');

  await user.stint('up', { ...idle, ANTHROPIC_API_KEY: undefined });
  await until(async () => (await api.call('GET /readyz')).status === 200);
  const { id } = (await api.call('POST /v1/jobs', { records: messages(3) })).json.job;
  await until(async () => (await api.call(`GET /v1/jobs/${id}`)).json.state === 'complete');

  api.child.kill('SIGTERM');
  await until(async () => (await findStack(user.env)) === null);
});
