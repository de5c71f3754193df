import { once } from 'node:events';
import { readInputs } from '../../client/inspect.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import type { InputRecord } from '../../schema/batch/record.js';
import type { Reading } from '../../schema/jobs/options.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, printError, warn } from '../output.js';
import { inputTable, readProgress } from '../view/inputs.js';
import { count, counted } from '../view/text.js';

/** A terminal is shown only the first records; a pipe gets them all. */
const MOST_IN_TERMINAL = 20;

/** Every line on stdout is a record, so even under --json an error goes only to stderr. */
export function inspect(inputs: string[], flags: Flags & Reading): Promise<number> {
  return show(inputs, flags).catch((error) => printError(error, false));
}

async function show(inputs: string[], { json, ...reading }: Flags & Reading): Promise<number> {
  const progress = readProgress();
  const { records, report } = readInputs(inputs, {
    ...reading,
    stdin: process.stdin,
    onProgress: progress.show,
  });
  const most = process.stdout.isTTY && !json ? MOST_IN_TERMINAL : Number.POSITIVE_INFINITY;
  let total = 0;
  for await (const record of records) {
    if (total++ >= most) continue;
    const line = json ? asJson(record) : preview(record);
    if (process.stdout.isTTY) progress.clear();
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
  }
  if (total > most) note(colors.dim(`… and ${count(total - most)} more; --json shows every record whole`));
  note(inputTable(report));
  for (const warning of report.warnings) warn(warning);
  return EXIT.ok;
}

/** An attachment is described, with its size in place of its bytes. */
function asJson({ chat, attachment, ...record }: InputRecord): string {
  return JSON.stringify({
    ...record,
    attachment: attachment && { ...attachment, bytes: attachment.bytes.length },
  });
}

function preview({ index, id, source, role, text, attachment, error }: InputRecord): string {
  const label = role === null ? id : role;
  const attached = attachment && `(${source} is attached: ${counted(attachment.pages, 'page')})`;
  const content = [error && `(not read) ${error}`, attached, text.slice(0, 1000).trim()].filter(Boolean);
  const line = oneLine(`[${index}] ${label === null ? '' : `${label}: `}${content.join(' ') || '(empty)'}`);
  return clip(line, (process.stdout.columns || 160) - 1);
}
