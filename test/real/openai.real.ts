/** The product on a real model behind llama.cpp's Chat Completions, which enforces schemas with a grammar. */
import { expect, inject } from 'vitest';
import { leastTokens } from '../../providers/openai/truncation.js';
import { messages, test, type User } from '../support/product.js';
import { CONTEXT_TOKENS, MODEL } from './llama.js';

const URL = inject('llamaUrl');

function stint(user: User, command: string) {
  return user.stint(`${command} --provider openai --model ${MODEL} --timeout 900 --json`, {
    OPENAI_BASE_URL: `${URL}/v1`,
  });
}

test('a batch gives one line for each record, and a record too long for the model fails alone', async ({
  user,
}) => {
  user.write('in.jsonl', [...messages(2), { text: 'far '.repeat(2 * CONTEXT_TOKENS) }]);
  const { json } = await stint(user, 'run in.jsonl --out out --concurrency 1 --max-tokens 60');
  expect(json).toMatchObject({ state: 'complete', total: 3, done: 3 });
  expect(json.ok).toBeGreaterThan(0);
  expect(json.spend.cacheHits).toBeGreaterThan(0);
  expect(user.results()[2].error).toContain('lower --window-tokens');
});

test('a schema with an optional field is enforced on a streamed reply', async ({ user }) => {
  user.write('in.jsonl', [{ text: 'We loved our week in Rome.' }, { text: 'The hotel in Oslo was loud.' }]);
  const properties = {
    city: { type: 'string', maxLength: 20 },
    stars: { type: 'integer', minimum: 1, maximum: 5 },
  };
  const job = {
    prompt: 'Which city is named in {{ text }}?',
    schema: { type: 'object', required: ['city'], properties },
  };
  user.write('job.json', JSON.stringify(job));
  const { json } = await stint(user, 'run in.jsonl --out out --job job.json --max-tokens 9000');
  expect(json).toMatchObject({ ok: 2, spend: { calls: 2 } });
  expect(json.spend.tokens.output).toBeGreaterThan(0);
  expect(user.results()[0].output.city).toBe('Rome');
});

test('an agent writes a file with a tool, and the server takes the result back', async ({ user }) => {
  const job = {
    kind: 'agent',
    brief: 'Use the write tool to create hello.txt with the content "hello".',
    tools: ['write'],
    checks: [{ exists: 'hello.txt' }],
    limits: { turns: 3, maxTokens: 100, windowTokens: 7000 },
  };
  user.write('job.json', JSON.stringify(job));
  user.write('ws/README.md', 'An empty project.\n');
  const { json } = await stint(user, 'agent job.json --workspace ws');
  // The model may go on writing the file and never ask to finish.
  expect(['complete', 'turns-limit']).toContain(json.reason?.code ?? json.state);
  expect(json.agent.turns).toBeGreaterThan(1);
  expect(user.read('ws/hello.txt')).toMatch(/hello/i);
});

test.for(['It was late, wasn’t it? ', '{"a": [1, 22]}\n', '    ', '=====', '哈哈', '1234567890', 'a '])(
  'the lower bound on tokens holds for %j',
  async (piece) => {
    const content = piece.repeat(500);
    const response = await fetch(`${URL}/tokenize`, { method: 'POST', body: JSON.stringify({ content }) });
    const { tokens } = (await response.json()) as { tokens: number[] };
    expect(leastTokens(content)).toBeLessThanOrEqual(tokens.length);
  },
);
