import * as client from '../../client/export/index.js';
import type { RowFilter } from '../../client/export/rows.js';
import { usageError } from '../../core/errors.js';
import { EXIT } from '../exit.js';
import { type Flags, plain, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { counted, shortPath } from '../view/text.js';

interface ExportFlags extends Flags, RowFilter {
  to?: string;
  table?: string;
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
  const order = { ...flags, ...client.destinationOf({ ...flags, out: file ?? process.stdout }) };
  const isPiped = order.to === process.stdout;
  const remedy = 'Name a file with --out.';
  if (isPiped && flags.json && order.format !== 'jsonl')
    throw usageError(
      'bad-usage',
      `--json keeps stdout for JSON, so ${order.format} cannot go there.`,
      remedy,
    );
  if (isPiped && order.format === 'xlsx' && process.stdout.isTTY)
    throw usageError('bad-usage', 'A terminal cannot show a workbook.', remedy);

  return withJob(name, 'offer', async ({ session }, jobId) => {
    const exported = await (isPiped
      ? client.exportJob(session, jobId, order)
      : interruptibly((signal) => client.exportJob(session, jobId, { ...order, signal })));
    for (const warning of exported.warnings) warn(warning);
    const place = exported.file === null ? `the table ${plain(flags.table ?? '')}` : shortPath(exported.file);
    if (!isPiped) result(flags, exported, `Wrote ${counted(exported.records, 'record')} to ${place}`);
    return EXIT.ok;
  });
}
