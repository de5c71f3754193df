import { CsvError, type Options, parse } from 'csv-parse/sync';
import { LIMITS } from '../limits.js';
import type { Reading } from '../reading.js';
import { normalizeName } from './columns.js';
import { filled, findHeader, type GridRow, HEADER_SAMPLE, isLabels, mode } from './header.js';

interface Dialect {
  delimiter: string;
  /** A space follows every delimiter, and is no part of the value. */
  spaced: boolean;
  /** Whether the start of the file would pass for a table even without a name such as `.csv`. */
  certain: boolean;
}

const DELIMITERS = ['\t', ',', ';', '|'];
/** For a file of one column, in which commas are part of the text. */
const NO_DELIMITER = '\u{10ffff}';
/** Excel's own way to state the delimiter. */
const HINT = /^"?sep=(.)"?[^\S\r\n]*(\r\n?|\n)/i;
/** The parser is slow on each row that is not as wide as its first, which may be a title, so it starts afresh often. */
const ROWS_A_PARSE = 1000;
const [LF, CR] = [10, 13];

// Not papaparse: it guessed wrong on 3 of 4 messy tables (a title row, one column of prose, a space after commas).
export function sniffDialect(head: string, textField: string | undefined): Dialect {
  const hint = HINT.exec(head);
  const bytes = Buffer.from(head.slice(hint?.[0].length ?? 0, 64 * 1024));
  const oneColumn =
    textField !== undefined && normalizeName(head.split(/[\r\n]/, 1)[0] ?? '') === normalizeName(textField);
  let best = {
    delimiter: hint?.[1] ?? NO_DELIMITER,
    spaced: false,
    certain: hint !== null || oneColumn,
    score: 0,
  };
  for (const delimiter of hint?.[1] ? [hint[1]] : DELIMITERS) {
    const cellsOf = (spaced: boolean): GridRow[] =>
      parseRecords(bytes, { delimiter, spaced }, HEADER_SAMPLE).records.map(({ cells }, line) => ({
        line,
        cells,
      }));
    let sample = cellsOf(false);
    const names = (): string[] => sample[findHeader(sample, textField)?.at ?? 0]?.cells ?? [];
    const spaced = names().length > 1 && names().every((cell, column) => cell.startsWith(' ') === column > 0);
    if (spaced) sample = cellsOf(true);
    const header = findHeader(sample, textField);
    const width = sample[header?.at ?? 0]?.cells.length ?? 0;
    if (header === undefined || width < 2) continue;
    const widths = sample
      .slice(header.at)
      .flatMap(({ cells }) => (filled(cells).length ? [cells.length] : []));
    const even = widths.filter((other) => other === width).length / widths.length;
    // Sentences also hold commas, with a space after each, but seldom the same number on every line.
    if (!header.known && (mode(widths) !== width || (spaced && even < 1))) continue;
    const score = even + (header.known ? 1 : 0) + Math.min(width, 50) / 1000 - header.at / 10_000;
    const named = header.known && header.at < 8 && (!spaced || textField !== undefined);
    const regular =
      header.at === 0 && !spaced && even === 1 && filled(names()).length > 1 && isLabels(names());
    const certain =
      hint !== null || (named && widths.length > 1 && even >= 0.5) || (regular && widths.length > 2);
    if (score > best.score) best = { delimiter, spaced, certain, score };
  }
  return best;
}

/**
 * Parses a block of whole lines at a time, so that after an unclosed quote it can restart on the next line.
 * A streaming parser would read the rows that follow as part of the broken cell.
 */
export async function* csvGrid(
  text: AsyncIterable<string>,
  dialect: Dialect,
  reading: Reading,
): AsyncGenerator<GridRow[]> {
  let pending: Buffer = Buffer.alloc(0);
  let line = 1;
  const advance = (length: number): void => {
    line += countLines(pending.subarray(0, length));
    pending = pending.subarray(length);
  };
  const take = (final: boolean): GridRow[] => {
    const rows: GridRow[] = [];
    for (;;) {
      // A CR at the very end may be half of a CRLF.
      const whole = final
        ? pending.length
        : Math.max(pending.lastIndexOf(LF), pending.lastIndexOf(CR, -2)) + 1;
      const { records, broken } = parseRecords(pending.subarray(0, whole), dialect);
      for (const { cells, length } of records) {
        rows.push({ line, cells });
        advance(length);
      }
      if (records.length === ROWS_A_PARSE) continue;
      if (!broken && !(final && pending.length > 0)) return rows;
      const [first = '', content = ''] = /^([^\r\n]*)(?:\r\n?|\n)?/.exec(pending.toString()) ?? [];
      if (dialect.delimiter === '\t') {
        // Many programs write TSV with no quoting at all.
        if (!reading.warnings.some((warning) => warning.includes(LITERAL_QUOTE))) {
          reading.warn(`${LITERAL_QUOTE}, first at line ${line}.`);
        }
        rows.push({ line, cells: content.split('\t') });
      } else {
        reading.badRow(
          line,
          'a quote opens here and is not closed',
          'Close it, writing each quote inside as ""',
        );
      }
      advance(Buffer.byteLength(first));
    }
  };
  let waiting: Buffer[] = [];
  let waitingSize = 0;
  let first = true;
  for await (const chunk of text) {
    const hint = first ? HINT.exec(chunk) : null;
    if (hint) line++;
    first &&= chunk === '';
    const bytes = Buffer.from(chunk.slice(hint?.[0].length ?? 0));
    waiting.push(bytes);
    waitingSize += bytes.length;
    // An unfinished row is parsed again only once there is as much again to add, which keeps the work linear.
    if (waitingSize < pending.length && waitingSize + pending.length <= LIMITS.recordSize) continue;
    [pending, waiting, waitingSize] = [Buffer.concat([pending, ...waiting]), [], 0];
    yield take(false);
    if (pending.length > LIMITS.recordSize) throw reading.tooLarge(line, LIMITS.recordSize);
  }
  pending = Buffer.concat([pending, ...waiting]);
  yield take(true);
}

const LITERAL_QUOTE = 'a quote that never closes was read as part of the text';

class BrokenQuote extends Error {}

/**
 * The next records, and their lengths in bytes, up to any quote that is `broken` or is still open at the end.
 * With `most` it only takes a sample, and reads on past a broken quote.
 */
function parseRecords(
  bytes: Buffer,
  { delimiter, spaced }: Pick<Dialect, 'delimiter' | 'spaced'>,
  most?: number,
): { records: { cells: string[]; length: number }[]; broken: boolean } {
  const records: { cells: string[]; length: number }[] = [];
  let start = 0;
  const options: Options = {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    ltrim: spaced,
    relax_quotes: true,
    relax_column_count: true,
    to: most ?? ROWS_A_PARSE,
    on_record(cells, { bytes: end }) {
      if (most === undefined && hasBrokenQuote(cells, bytes.subarray(start, end))) throw new BrokenQuote();
      records.push({ cells, length: end - start });
      start = end;
      return null;
    },
  };
  try {
    parse(bytes, options);
  } catch (error) {
    if (error instanceof BrokenQuote) return { records, broken: true };
    if (!(error instanceof CsvError)) throw error;
    return { records, broken: error.code !== 'CSV_QUOTE_NOT_CLOSED' };
  }
  return { records, broken: false };
}

/**
 * `relax_quotes` reads `"Hello" she said` as typed, which is right on one line. Across lines it means that
 * an unclosed quote ran on into a later row.
 */
function hasBrokenQuote(cells: string[], raw: Buffer): boolean {
  return cells.some(
    (cell) => cell.startsWith('"') && /[\r\n]/.test(cell) && !raw.includes(`"${cell.replaceAll('"', '""')}"`),
  );
}

function countLines(bytes: Buffer): number {
  let lines = 0;
  for (let at = bytes.indexOf(LF); at !== -1; at = bytes.indexOf(LF, at + 1)) lines++;
  for (let at = bytes.indexOf(CR); at !== -1; at = bytes.indexOf(CR, at + 1))
    if (bytes[at + 1] !== LF) lines++;
  return lines;
}
