import { expect } from 'vitest';
import { stringify } from 'yaml';
import { csvRows } from '../export/read-back.js';
import { docx, paragraph, pdf, picture, textAt } from '../inputs/documents.js';
import { type Call, errors, reply } from '../simulator/index.js';
import { png } from '../support/png.js';
import { test } from '../support/product.js';
import { providerEnv } from '../support/providers.js';

function filesIn({ request }: Call) {
  return request.messages
    .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
    .flatMap((block) => ('source' in block ? [Buffer.from(String(block.source.data), 'base64')] : []));
}

const scan = (pages: number) => pdf(...Array.from({ length: pages }, (_, n) => picture(1 - n / 100)));

test('a folder of mixed documents becomes a sheet of fields with page evidence', async ({ user, model }) => {
  user.write(
    'in/a.pdf',
    await pdf(textAt(50, 700, 'Invoice for two kettles'), textAt(50, 700, 'Total due: 41 euros')),
  );
  user.write('in/b.docx', docx(paragraph('A quotation for gravel.') + paragraph('Total due: 52 euros')));
  user.write('in/c.html', '<nav>Home</nav><main><p>Total due: 63 euros</p></main>');
  user.write('in/d.pdf', await scan(1));
  user.write(
    'in/d2.pdf',
    await pdf(textAt(50, 700, 'Total due: 85 euros, as on the one page of this invoice')),
  );
  user.write('in/e.pdf', '%PDF-1.7\nand then nothing');
  const schema = { type: 'object', required: ['total'], properties: { total: { type: 'string' } } };
  user.write(
    'job.yaml',
    stringify({ prompt: 'Find the total: {{ text }}', schema, checks: [{ field: 'total', quoted: true }] }),
  );
  model.configure({
    script: ({ text }) => reply.json({ total: /Total due: \d+/.exec(text)?.[0] ?? 'Total: 74' }),
  });
  expect((await user.stint('run in --job job.yaml --out out')).code).toBe(4);
  const [header = [], ...rows] = csvRows((await user.stint('export out --format csv')).stdout);
  const column = (name: string) => rows.map((row) => row[header.indexOf(name)]);
  expect(column('total')).toEqual([
    'Total due: 41',
    'Total due: 52',
    'Total due: 63',
    'Total: 74',
    'Total due: 85',
    '',
  ]);
  expect(column('total_page')).toEqual(['2', '', '', '1', '1', '']);
  expect(column('total_unchecked')).toEqual(['', '', '', 'true', '', '']);
  expect(column('error').at(-1)).toContain('e.pdf');
  expect(model.calls.length).toBe(5);
});

test.for(['anthropic', 'openai'] as const)(
  'an image goes to %s whole and alone, is stored once, and is shown in its window',
  async (provider, { user, model }) => {
    const [one, other] = [png(56, 56), png(84, 84)];
    for (const [name, bytes] of Object.entries({ a: one, b: other, c: one }))
      user.write(`in/${name}.png`, bytes);
    const env = providerEnv(provider, model, user.dir);
    const args = `run in --include *.png --out out --pack 5 --provider ${provider} --model ${provider === 'openai' ? 'gpt-5.4' : 'claude-haiku-5-5'} --json`;
    const run = await user.stint(args, env);
    expect(run.code, run.stderr).toBe(0);
    expect(model.calls.map(filesIn).sort((a, b) => a[0].readUInt32BE(16) - b[0].readUInt32BE(16))).toEqual([
      [one],
      [other],
    ]);
    expect(user.results().map(({ status }) => status)).toEqual(['ok', 'ok', 'duplicate']);
    const stored = await user.sql('select from stint.blocks where job_id = $1 and text = $2', [
      run.json.id,
      one.toString('base64'),
    ]);
    expect(stored.length).toBe(1);
    const history = await user.temporal((client) =>
      client.workflow.getHandle(run.json.workflowId).fetchHistory(),
    );
    const payloads = JSON.stringify(history, (_key, value) =>
      value?.type === 'Buffer' ? Buffer.from(value.data).toString() : value,
    );
    expect(payloads).not.toContain(one.toString('base64'));
    const raw = await user.stint('window out 0 --request');
    expect(model.calls.map(({ body }) => body)).toContain(raw.stdout.trim());
    expect((await user.stint('window out 0')).stdout).not.toContain(one.toString('base64'));
    await user.stint(args, env);
    expect(model.calls.length).toBe(2);
  },
);

test('a long scan is split by page, and a short one goes in a Message Batch', async ({ user, model }) => {
  user.write('in/long.pdf', await scan(6));
  user.write('in/short.pdf', await scan(1));
  const run = await user.stint('run in --out out --window-tokens 8000 --mode batch');
  expect(run.code, run.stderr).toBe(0);
  const { PDFDocument } = await import('@cantoo/pdf-lib');
  const pagesOf = async (call: Call) => {
    const [file] = filesIn(call);
    return file ? (await PDFDocument.load(file)).getPageCount() : 0;
  };
  expect((await Promise.all(model.calls.map(pagesOf))).sort()).toEqual([0, 1, 2, 2, 2]);
  expect(await Promise.all(model.calls.filter(({ batch }) => batch).map(pagesOf))).toEqual([1]);
});

test('a scan is reserved for by its pages, so no call is made that the budget might not cover', async ({
  user,
  model,
}) => {
  user.write('scan.pdf', await scan(8));
  const estimate = await user.stint('run scan.pdf --out out --estimate --json');
  expect(estimate.json.inputTokens).toBeGreaterThan(8 * 1500);
  const run = await user.stint('run scan.pdf --out out --max-tokens 100 --budget 0.01 --yes --json');
  expect([run.json.reason.code, model.calls.length]).toEqual(['budget', 0]);
});

test('where the model cannot see, a scan fails by name and the rest go on', async ({ user, model }) => {
  user.write('in/note.txt', 'The boiler was serviced.');
  user.write('in/scan.pdf', await scan(1));
  await user.stint('run in --out offline --model extractive');
  model.configure({
    dialect: 'llamacpp',
    script: (call) =>
      filesIn(call).length > 0
        ? { ...errors.overloaded(), status: 500, message: 'image input is not supported' }
        : undefined,
  });
  await user.stint(
    'run in --out out --provider openai --model local',
    providerEnv('openai', model, user.dir),
  );
  for (const out of ['offline', 'out'])
    expect(user.results(out)).toMatchObject([
      { status: 'ok' },
      { status: 'failed', error: expect.stringContaining('scan.pdf') },
    ]);
});
