// npx tsx bench/search.ts [INPUT] [--questions DIR] [--messages N]
// INPUT is JSONL with a `text` on each line, and gives the scale benchmark its vocabulary.

import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { searchQualityBenchmark } from './search-quality.js';
import { searchScaleBenchmark } from './search-scale.js';

export { searchQualityBenchmark, searchScaleBenchmark };

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { questions: { type: 'string' }, messages: { type: 'string', default: '1000000' } },
  });
  const [input] = positionals;
  console.log('search-quality');
  await searchQualityBenchmark(values);
  console.log('\nsearch-scale');
  if (input === undefined) console.log('  Skipped: name a file of messages.');
  else await searchScaleBenchmark({ input, messages: Number(values.messages) });
}
