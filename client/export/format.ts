import { extname } from 'node:path';
import { usageError } from '../../core/errors.js';

const FORMATS = ['jsonl', 'csv', 'xlsx', 'md'] as const;
export type Format = (typeof FORMATS)[number];

const ALIASES: Record<string, Format> = { '': 'jsonl', ndjson: 'jsonl', markdown: 'md' };

/** The format that was named, or else that of the file's extension, or else JSONL. */
export function formatOf(named: string | undefined, file: string | undefined): Format {
  const name = (named ?? extname(file ?? '').slice(1)).toLowerCase();
  const format = FORMATS.find((known) => known === (ALIASES[name] ?? name));
  if (format !== undefined) return format;
  throw usageError(
    'bad-format',
    named === undefined ? `No format has the extension .${name}.` : `There is no format "${named}".`,
    `Give --format one of ${FORMATS.join(', ')}.`,
  );
}
