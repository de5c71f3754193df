/** `--format files`: one file for each answer, named after its record. */

import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { Readable } from 'node:stream';
import { isWithin } from '../../core/environment/paths.js';
import { codeOf, usageError } from '../../core/errors.js';
import { asText } from '../../core/templates/template.js';
import { foldedName, safeName } from '../../core/text/file-names.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import { canonical } from '../jobs/folders.js';
import { writeAtomically } from './file.js';
import { isOfTextFile } from './table.js';

const MARKER = '.stint-export';
const NOTICE = 'The next stint export to this folder replaces or removes these files:';
/** An answer about such a file is text, and not a file of its kind. */
const NOT_TEXT = /^\.(pdf|docx|html?|xhtml|mht(ml)?|png|jpe?g|gif|webp|gz|zst)$/i;

/** Returns how many files it wrote, and how many records had no answer. */
export async function writeFiles(
  folder: string,
  pages: AsyncIterable<ExportedRecord[]>,
): Promise<{ written: number; unanswered: number }> {
  const earlier = await claim(folder);
  const taken = new Set([MARKER]);
  const names = new Set<string>();
  const counts = { written: 0, unanswered: 0 };
  for await (const page of pages) {
    for (const record of page) {
      if (record.output === null) {
        counts.unanswered++;
        continue;
      }
      const name = unusedName(nameOf(record), taken);
      const path = join(folder, name);
      names.add(name);
      if (!isWithin(folder, canonical(dirname(path))))
        throw usageError(
          'out-not-folder',
          `${dirname(path)} is a link that leads out of ${folder}.`,
          'Remove it, or name another folder.',
        );
      await mkdir(dirname(path), { recursive: true });
      const text = typeof record.output === 'string' ? record.output : JSON.stringify(record.output, null, 2);
      await writeAtomically(path, Readable.from([`${text}\n`]));
      counts.written++;
    }
  }
  for (const name of earlier)
    if (!taken.has(foldedName(name)) && isWithin(folder, canonical(join(folder, name))))
      await rm(join(folder, name), { force: true });
  await writeFile(join(folder, MARKER), [NOTICE, ...names].join('\n'));
  return counts;
}

/** The files are named after the inputs, so in the inputs' own folder they would replace them. Returns the last export's files. */
async function claim(folder: string): Promise<string[]> {
  const names = await mkdir(folder, { recursive: true })
    .then(() => readdir(folder))
    .catch((error: unknown) => {
      throw usageError(
        'out-not-folder',
        `${folder} cannot be used as a folder: ${codeOf(error)}.`,
        'Name another with --out.',
        error,
      );
    });
  if (names.length > 0 && !existsSync(join(folder, MARKER)))
    throw usageError(
      'out-not-empty',
      `${folder} holds files that no export wrote, which could be overwritten.`,
      'Name a new or empty folder with --out.',
    );
  if (names.length === 0) await writeFile(join(folder, MARKER), NOTICE);
  return (await readFile(join(folder, MARKER), 'utf8')).split('\n').slice(1).filter(Boolean);
}

/** A file keeps its path, and a row is named by its id. */
function nameOf(record: ExportedRecord): { stem: string; extension: string } {
  const { source, id, index, fields, derived, output } = record;
  const isText = typeof output === 'string';
  const key = derived?.question === undefined ? undefined : asText(fields.key);
  if (key !== undefined || !isOfTextFile(record) || id !== null)
    return { stem: safeName(key || id || String(index)), extension: isText ? '.txt' : '.json' };
  const own = extname(source);
  const part = Object.entries(fields)
    .map(([unit, number]) => `-${unit}-${number}`)
    .join('');
  return {
    stem:
      source
        .slice(0, source.length - own.length)
        .split('/')
        .map(safeName)
        .join('/') + part,
    extension: !isText ? '.json' : NOT_TEXT.test(own) || !/^\.\w{1,12}$/.test(own) ? '.txt' : own,
  };
}

function unusedName({ stem, extension }: { stem: string; extension: string }, taken: Set<string>): string {
  let name = stem + extension;
  for (let copy = 2; taken.has(foldedName(name)); copy++) name = `${stem}-${copy}${extension}`;
  taken.add(foldedName(name));
  return name;
}
