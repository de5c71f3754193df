import { expect } from 'vitest';
import { withStoredLayout } from '../../core/templates/brief.js';
import { compilePrompt } from '../../core/templates/template.js';
import { recordPrompt } from '../../core/windows/batch.js';
import { encode } from '../../providers/index.js';
import { briefOf } from '../../providers/terms.js';
import { messages, test } from '../support/product.js';

const LABELS = Array.from({ length: 77 }, (_, n) => `queue_number_${n}`);

test('a long list of labels is sent in the prefix alone, and the estimate names cheaper ways', async ({
  user,
  model,
}) => {
  user.write('in.jsonl', messages(3));
  const run = `run in.jsonl --out out --labels ${LABELS.join()}`;
  expect((await user.stint(run)).code).toBe(0);
  for (const { request, text } of model.calls) {
    expect(JSON.stringify(request.system)).toContain(LABELS.join(', '));
    expect(text).not.toContain(LABELS[0]);
  }

  user.write('in.jsonl', messages(500));
  expect((await user.stint(`${run} --estimate`)).stdout).toMatch(
    /It would cost \$[\d.]+ with --mode batch.*\$[\d.]+ with --pack 20/,
  );
  expect((await user.stint(`${run} --estimate --mode batch --pack 10`)).stdout).not.toContain(
    'It would cost',
  );
});

test('a stored job keeps its layout, and so its answers, until its brief changes', () => {
  const brief = briefOf({ labels: LABELS });
  const stored = { ...brief, layout: 1 } as const;
  expect(withStoredLayout(brief, stored)).toEqual(stored);
  expect(withStoredLayout({ ...brief, rules: ['Be brief.'] }, stored).layout).toBe(3);
});

test('a model with no price reads the labels last, and is asked for the label alone', () => {
  const brief = briefOf({ labels: LABELS, model: 'local', endpoint: 'http://127.0.0.1:1' });
  const question = compilePrompt(brief.prompt).apply({ text: 'Late.' }, null);
  const { blocks } = encode(
    brief,
    recordPrompt(brief, question, { model: 'local', maxTokens: 9, enforceSchema: false }),
  );
  expect(blocks.at(-1)?.text).toContain(`${LABELS.join(', ')}\nReply with the label alone.`);
});
