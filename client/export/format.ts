import { extname } from 'node:path';
import { usageError } from '../../core/errors.js';
import type { Writer } from './table.js';

interface ExportFormat {
  /** Other names and file extensions. */
  aliases: string[];
  load(): Promise<Writer>;
}

export const FORMATS = {
  jsonl: { aliases: ['', 'ndjson'], load: async () => (await import('./formats/jsonl.js')).jsonl },
  csv: { aliases: [], load: async () => (await import('./formats/csv.js')).csv },
  xlsx: { aliases: [], load: async () => (await import('./formats/xlsx.js')).xlsx },
  md: { aliases: ['markdown'], load: async () => (await import('./formats/markdown.js')).markdown },
} satisfies Record<string, ExportFormat>;
export type Format = keyof typeof FORMATS;

/** The format that was named, or else that of the file's extension, or else JSONL. */
export function formatOf(named: string | undefined, file: string | undefined): Format {
  const name = (named ?? extname(file ?? '').slice(1)).toLowerCase();
  const names = Object.keys(FORMATS) as Format[];
  const format = names.find((known) => [known, ...FORMATS[known].aliases].includes(name));
  if (format !== undefined) return format;
  throw usageError(
    'bad-format',
    named === undefined ? `No format has the extension .${name}.` : `There is no format "${named}".`,
    `Give --format one of ${names.join(', ')} or files.`,
  );
}
