import { parse } from 'csv-parse/sync';
import { strFromU8, unzipSync } from 'fflate';
import { Parser } from 'htmlparser2';

export function csvRows(bytes: string | Buffer): string[][] {
  return parse(bytes, { bom: true });
}

/** Each worksheet's cells by their place, such as B2, with the type that a spreadsheet would give them. */
export function sheetsOf(bytes: Buffer) {
  const parts = Object.entries(unzipSync(bytes)).filter(([path]) => path.includes('worksheets/'));
  return parts.map(([, part]) => {
    const cells: Record<string, string | number | boolean> = {};
    let cell: Record<string, string> = {};
    let text = '';
    const parser = new Parser(
      {
        onopentag(name, attributes) {
          if (name === 'f') throw new Error('The sheet has a formula.');
          if (name === 'c') [cell, text] = [attributes, ''];
        },
        ontext(more) {
          text += more;
        },
        onclosetag(name) {
          if (name !== 'c') return;
          const typed = text.replace(/_x([\dA-F]{4})_/gi, (_, hex) =>
            String.fromCharCode(Number(`0x${hex}`)),
          );
          cells[cell.r ?? ''] = cell.t === 'inlineStr' ? typed : cell.t === 'b' ? text === '1' : Number(text);
        },
      },
      { xmlMode: true },
    );
    parser.end(strFromU8(part));
    return cells;
  });
}
