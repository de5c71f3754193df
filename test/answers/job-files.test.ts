import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readJobFile } from '../../client/jobs/job-file.js';
import { mergeOptions } from '../../client/jobs/options.js';
import { jobFileJsonSchema } from '../../schema/batch/job-file.js';

const folder = mkdtempSync(join(tmpdir(), 'stint-job-file-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(text) {
  writeFileSync(join(folder, 'job.yaml'), text);
  return readJobFile(join(folder, 'job.yaml'));
}

test.each([
  ['brief: Hi\nlimits:\n  concurrency: lots\n', /line 3: limits\.concurrency: .*expected number/],
  ['brief: Hi\n\nbudget: 3\n', /line 3: budget: unknown key; did you mean limits\.budget\?/],
  [
    'checks:\n  - maxWords: 3\n  - pattern: "("\n',
    /line 3: checks\.1\.pattern: is not a valid regular expression/,
  ],
  ['{\n  "rules": ["a"],\n  "template": "b"\n}', /line 3: template: unknown key; did you mean prompt\?/],
  ['model: a\nprompt: Summarise: {{ text }}\n', /line 2: /],
  ['endpoint: http://127.0.0.1:1\n', /line 1: endpoint: unknown key/],
])('an error in %j names the line and the key', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test('flags override the file and are remembered, until the file changes its mind', () => {
  const endpoint = 'http://127.0.0.1:1';
  const run = (last, text, options) => {
    const jobFile = read(text);
    return { options: mergeOptions(last, { options, jobFile }, { ANTHROPIC_BASE_URL: endpoint }), jobFile };
  };
  const first = run(undefined, 'model: a\nrules: [r]\nlimits: {pack: 5}', { model: 'flag' });
  const second = run(first, 'model: a\nlimits: {pack: 6}', {});
  expect(second.options).toEqual({ endpoint, model: 'flag', pack: 6 });
  expect(run(second, 'model: b', {}).options).toEqual({ endpoint, model: 'b' });
});

test('the published JSON Schema is the one that job files are held to', () => {
  expect(readFileSync(new URL('../../docs/job.schema.json', import.meta.url), 'utf8')).toBe(
    jobFileJsonSchema(),
  );
});
