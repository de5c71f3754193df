/** The program of a parser process. It answers each request with one result. */
import { Worker } from 'node:worker_threads';
import { installed } from '../../../core/environment/installation.js';
import { messageOf } from '../../../core/errors.js';
import { sum } from '../../../core/text/counts.js';
import { LIMITS, megabytes } from '../../limits.js';
import type { ParseRequest, ParseResult, Parser, ParserMessage } from '../types.js';
import { Refused } from './parts.js';

const PARSERS: Record<ParseRequest['parser'], { name: string; load(): Promise<Parser> }> = {
  pdf: { name: 'PDF', load: async () => (await import('./pdf.js')).parsePdf },
  docx: { name: 'Word document', load: async () => (await import('./docx.js')).parseDocx },
  html: { name: 'web page', load: async () => (await import('./web-page.js')).parseWebPage },
  image: { name: 'image', load: async () => (await import('./image.js')).parseImage },
  split: { name: 'PDF', load: async () => (await import('./pdf-pages.js')).parseRanges },
};

function send(message: ParserMessage): void {
  process.send?.(message);
}

async function answer(request: ParseRequest): Promise<ParseResult> {
  const { name, load } = PARSERS[request.parser];
  const parse = await load();
  try {
    const parts = await parse(request, () => send('page'));
    if (sum(parts, ({ text }) => text.length) <= LIMITS.recordSize) return { parts };
    const what = `longer than the limit of ${megabytes(LIMITS.recordSize)} of text`;
    return { refusal: { what, remedy: 'Split it.' } };
  } catch (error) {
    if (error instanceof Refused) return { refusal: { what: error.message, remedy: error.remedy } };
    if (messageOf(error).includes('call stack'))
      return { refusal: { what: 'nested too deeply to read', remedy: 'Open it and print it to PDF.' } };
    const cause = messageOf(error).replace(/\s+/g, ' ').replace(/\.$/, '').slice(0, 200);
    return {
      refusal: { what: `a truncated or damaged ${name} (${cause})`, remedy: 'Download or save it again.' },
    };
  }
}

const workerData = { memory: Number(process.argv[2]), parent: process.ppid };
new Worker(installed('dist/inputs/documents/parsers/watchdog.js'), { workerData }).unref();
// Ctrl-C reaches this process too. It ends with its parent instead, which would take the signal for a crash.
process.on('SIGINT', () => {}).on('SIGTERM', () => {});
// pdf.js leaves rejected promises behind for the damaged parts of a file that it goes on to read.
process.on('unhandledRejection', () => {});
process.on('message', (request: ParseRequest) =>
  answer(request).then(
    (result) => send({ result, rss: process.memoryUsage.rss() }),
    () => process.exit(1),
  ),
);
send('ready');
