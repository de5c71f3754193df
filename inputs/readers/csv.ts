import { gridDrafts } from '../tables/grid.js';
import {
  type Candidate,
  type Content,
  CSV_EXTENSIONS,
  MARKDOWN_EXTENSIONS,
  TEXT_EXTENSIONS,
} from './reader.js';

/** A delimiter with no space after it, which prose seldom has. */
const HEADER_LIKE = /\t|[,;|][^\s\d]|^sep=/;

/** Reads any file named like a CSV, and any other text whose first lines are clearly a table. */
export async function readCsv({ file, extension, reading, decode }: Candidate): Promise<Content | undefined> {
  const { head, text } = await decode();
  const { perLine, textField } = reading.options;
  const namedCsv = CSV_EXTENSIONS.includes(extension);
  const mayBeTable =
    !perLine &&
    !MARKDOWN_EXTENSIONS.includes(extension) &&
    (file.named || [...TEXT_EXTENSIONS, '', 'dat'].includes(extension)) &&
    (textField !== undefined || HEADER_LIKE.test(head.slice(0, 2000)));
  if (!namedCsv && !mayBeTable) return undefined;
  const { csvGrid, sniffDialect } = await import('../tables/csv.js');
  const dialect = sniffDialect(head, textField);
  if (!namedCsv && !dialect.certain) return undefined;
  return {
    kind: 'records',
    format: dialect.delimiter === '\t' ? 'tsv' : 'csv',
    drafts: () => gridDrafts(csvGrid(text(), dialect, reading), reading, { strict: true }),
  };
}
