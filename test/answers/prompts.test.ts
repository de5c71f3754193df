import { expect } from 'vitest';
import { test } from '../support/product.js';

const ROWS = [
  { sku: 'K-1', notes: 'Margin is thin, keep it quiet.', kind: 'bug', shop: { town: 'Bath' }, parts: [] },
  { sku: '', notes: 'Supplier is late again.', kind: 'idea', 'Order No.': 'A7', parts: [{ name: 'lid' }] },
];

test('a prompt sends the values that it names and no others', async ({ user, model }) => {
  user.write('in.jsonl', ROWS);
  user.write('bare.jsonl', [{ sku: 'K-2', price: 4 }]);
  const prompt = ['--prompt', 'Write a slogan for {{ sku | raw }}'];
  await user.stint(['run', 'in.jsonl', '--out', 'out', ...prompt]);
  await user.stint(['run', 'bare.jsonl', '--out', 'bare', ...prompt]);

  expect(model.calls.map((call) => call.request.messages[0].content.trim())).toEqual([
    'Write a slogan for K-1',
    'Write a slogan for K-2',
  ]);
  expect([...user.results(), ...user.results('bare')].map((line) => line.status)).toEqual([
    'ok',
    'empty',
    'ok',
  ]);
});

test('a record for which the prompt renders to nothing makes no call', async ({ user, model }) => {
  user.write('in.jsonl', ROWS);
  const prompt = '{% if kind == "bug" %}Triage {{ notes }}{% endif %}';
  await user.stint(['run', 'in.jsonl', '--out', 'out', '--prompt', prompt]);
  expect(user.results().map((line) => line.status)).toEqual(['ok', 'empty']);
  expect(model.calls).toHaveLength(1);
});

test.for([
  ['{{ notes }} in {{ shop.twon }}', 'Did you mean {{ shop.town }}?'],
  ['{{ fields["Order No"] }}', 'Did you mean {{ fields["Order No."] }}?'],
  ['{% for part in parts %}{{ part.nmae }}{% endfor %}', 'Did you mean {{ parts[…].name }}?'],
  ['{% if knid == "bug" %}{{ notes }}{% endif %}', 'Did you mean {{ kind }}?'],
  ['{% assign s = shop %}{{ s.twon }}', 'Did you mean {{ shop.town }}?'],
  ['{{ parts | map: "nmae" }}', 'Did you mean {{ parts[…].name }}?'],
  ['Is {{ notes }} about {sku}?', 'Write {{ sku }}'],
  ['Ship {shop[town]}', 'Write {{ shop.town }}'],
])('the prompt %j is refused before any call', async ([prompt, remedy], { user, model }) => {
  user.write('in.jsonl', ROWS);
  const run = await user.stint([
    'run',
    'in.jsonl',
    '--out',
    'out',
    '--text-field',
    'notes',
    '--prompt',
    prompt,
  ]);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(remedy) });
  expect(model.calls).toEqual([]);
});

test('sparse fields, lists, JSON shapes and escaped braces are accepted, in a sample too', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', ROWS);
  const prompt = `{{ notes }} {{ shop.town }} {{ order_no }} {{ parts.size }} {{ parts[0].name }}
    {% assign n = sku %}{{ n.size }} As {"sku": 1} or {sku: string}, not {other} or {% raw %}{sku}{% endraw %}.`;
  const run = await user.stint(['run', 'in.jsonl', '--out', 'out', '--sample', '1', '--prompt', prompt]);
  expect(run.code).toBe(0);
  expect(model.calls[0].text).toContain('not {other} or {sku}.');
});

test('a prompt that changes with the time sends no text, and an empty list makes no call', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', ROWS);
  const prompt =
    '{% for part in parts %}{{ part.name | raw }} at {{ "now" | date: "%L%s" | raw }}{% endfor %}:';
  await user.stint(['run', 'in.jsonl', '--out', 'out', '--prompt', prompt]);
  expect(user.results().map((line) => line.status)).toEqual(['empty', 'ok']);
  expect(model.calls.map((call) => call.text.includes('Supplier'))).toEqual([false]);
});

test('a brief that is written as a template is refused', async ({ user }) => {
  user.write('in.jsonl', ROWS);
  user.write('job.yaml', 'brief: "Write a slogan for {{ sku }}"\ninput: { textField: notes }\n');
  expect(await user.stint('run in.jsonl --out out --job job.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Only `prompt` is a template'),
  });
});
