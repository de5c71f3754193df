// npm run bench:real -- CORPUS --out DIR [--only NAME,...] [--endpoint URL --model ID]

import '../../test/support/environment.js';
import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { MODEL, startLlama } from '../../test/real/llama.js';
import { measureCount } from './count.js';
import type { Lab } from './lab.js';
import { measureRules } from './rules.js';
import { measureSummaries } from './summaries.js';
import { measureWindow } from './window.js';

const MEASUREMENTS: Record<string, (lab: Lab) => Promise<void>> = {
  count: measureCount,
  rules: measureRules,
  summaries: measureSummaries,
  window: measureWindow,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    out: { type: 'string' },
    only: { type: 'string' },
    endpoint: { type: 'string' },
    model: { type: 'string', default: MODEL },
  },
});
if (positionals[0] === undefined || values.out === undefined)
  throw new Error(
    'Name the corpus folder, and a folder for the raw results with --out. See bench/README.md.',
  );
if (values.endpoint !== undefined && !/^http:\/\/(127\.0\.0\.1|localhost)(:\d+)?\/?$/.test(values.endpoint))
  throw new Error('--endpoint must be a server on this machine, such as http://127.0.0.1:8080.');
const chosen = (values.only?.split(',') ?? Object.keys(MEASUREMENTS)).map((name) => {
  const measure = MEASUREMENTS[name];
  if (measure === undefined)
    throw new Error(
      `No measurement is called ${name}. Choose from: ${Object.keys(MEASUREMENTS).join(', ')}.`,
    );
  return { name, measure };
});

const corpus = resolve(process.env.INIT_CWD ?? '', positionals[0]);
const out = resolve(process.env.INIT_CWD ?? '', values.out);
mkdirSync(out, { recursive: true });
const server = values.endpoint === undefined ? await startLlama('Q4_0') : { url: values.endpoint, stop() {} };
try {
  for (const { name, measure } of chosen) {
    console.log(`\n${name}`);
    await measure({ corpus, out, endpoint: server.url, model: values.model });
  }
} finally {
  await server.stop();
}
