import { expect } from 'vitest';
import { z } from 'zod';
import { script } from '../agent/script.js';
import { postServer } from '../agent/support.js';
import { at, node, test, waitsFor } from './support.js';

test('after its worker is killed, a custom tool is repeated only if that is safe', async ({
  user,
  model,
  stint,
}) => {
  user.write('ws/README.md', 'A project.');
  user.write('calls.txt', '');
  script(model, [[['upsert', {}]], [['send', {}]]]);
  const tools = [{ use: 'upsert' }, { use: 'send' }];
  const job = await stint.submitAgent({ workspace: user.path('ws'), brief: 'Send.', checks: 'none', tools });
  for (const _ of tools)
    await expect(node(user, at('test/library/fixtures/mailer.js'), 'calls.txt')).rejects.toMatchObject({
      signal: 'SIGKILL',
    });
  await waitsFor(job, 'missing-code');

  const spare = tools.map(({ use: name }) => ({
    name,
    description: 'Sends.',
    input: z.object({}),
    run: () => 'No.',
  }));
  await stint.startWorker({ tools: spare });
  expect((await job.wait()).agent?.held).toMatchObject({ kind: 'unknown', tool: 'send' });
  expect(user.read('calls.txt')).toBe(`upsert ${job.id}-t1.1\nupsert ${job.id}-t1.1\nsend ${job.id}-t2.1\n`);
});

test('a worker that closes in mid-job saves its call, and no MCP server keeps its process alive', async ({
  user,
  model,
  stint,
}) => {
  user.write('ws/README.md', 'A project.');
  const agent = script(model, [[['leave', {}]], [['leave', {}]]]);
  const tools = ['post', { use: 'leave' }];
  const job = await stint.submitAgent({
    workspace: user.path('ws'),
    brief: 'Go.',
    checks: 'none',
    tools,
    mcp: postServer(user),
  });
  await node(user, at('test/library/fixtures/leaver.js'));
  await waitsFor(job, 'missing-code', 'the tool leave');
  expect(agent.after(0)).toContain('Done.');
});
