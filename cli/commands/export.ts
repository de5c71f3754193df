import { formatOf } from '../../client/export/format.js';
import * as client from '../../client/export/index.js';
import { usageError } from '../../core/errors.js';
import { EXIT } from '../exit.js';
import { type Flags, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { counted, shortPath } from '../view/text.js';

interface ExportFlags extends Flags {
  format?: string;
  out?: string;
  revision?: number;
  step?: string;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Lets `work` remove its temporary file, then ends the process by the signal that came. */
async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (name: NodeJS.Signals): void => controller.abort(name);
  for (const name of SIGNALS) process.once(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
    if (controller.signal.aborted) process.kill(process.pid, controller.signal.reason);
  }
}

export function exportJob(name: string, flags: ExportFlags): Promise<number> {
  const file = flags.out === '-' ? undefined : flags.out;
  const order = { format: formatOf(flags.format, file), revision: flags.revision, step: flags.step };
  const remedy = 'Name a file with --out.';
  if (file === undefined && flags.json && order.format !== 'jsonl')
    throw usageError(
      'bad-usage',
      `--json keeps stdout for JSON, so ${order.format} cannot go there.`,
      remedy,
    );
  if (file === undefined && order.format === 'xlsx' && process.stdout.isTTY)
    throw usageError('bad-usage', 'A terminal cannot show a workbook.', remedy);

  return withJob(name, 'offer', async ({ session }, jobId) => {
    const exported = await (file === undefined
      ? client.exportJob(session, jobId, { ...order, to: process.stdout })
      : interruptibly((signal) => client.exportJob(session, jobId, { ...order, to: file, signal })));
    for (const warning of exported.warnings) warn(warning);
    if (exported.file !== null)
      result(flags, exported, `Wrote ${counted(exported.records, 'record')} to ${shortPath(exported.file)}`);
    return EXIT.ok;
  });
}
