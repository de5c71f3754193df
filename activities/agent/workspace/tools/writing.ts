import { isUtf8 } from 'node:buffer';
import { mkdir, readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { counted } from '../../../../core/text/counts.js';
import { createFile, isDraft, replace } from '../atomic.js';
import { outcomeOf, Refusal } from '../output/outcome.js';
import { linesOf } from '../output/pages.js';
import { locate, lstatOrNull, type WorkspacePath } from '../paths.js';
import { findSecrets, secretMatcher } from '../secrets/files.js';
import { cover, ignoredIn, originalsOf } from '../snapshots/coverage.js';
import { readBlob } from '../snapshots/git.js';
import { entriesOf } from '../snapshots/snapshot.js';
import type { Folders, Reconciled, SnapshotId } from '../types.js';
import type { Input, Parsed } from './definitions.js';
import { existingFile } from './reading.js';

type Writing = Extract<Parsed, { kind: 'write' | 'edit' }>;

/** What a call makes of a file. A pure function of the file before it, so it can be worked out again after a crash. */
interface Plan {
  bytes: Buffer;
  report: string;
}

const EDITABLE_BYTES = 64 * 2 ** 20;

function planOf(call: Writing, before: Buffer | null): Plan {
  if (call.kind === 'edit') return planEdit(call.input, before);
  const { path, content } = call.input;
  return {
    bytes: Buffer.from(content),
    report: `Wrote ${counted(linesOf(content).length, 'line')} to ${path}.`,
  };
}

function planEdit(input: Input<'edit'>, before: Buffer | null): Plan {
  const { path, all } = input;
  if (before === null) throw new Refusal('not-found', `${path} does not exist.`);
  if (!isUtf8(before)) throw new Refusal('binary', `${path} is not UTF-8 text, so an edit would damage it.`);
  if (input.old === input.new) throw new Refusal('bad-input', '`old` and `new` are the same.');
  const text = before.toString();
  // `read` shows no carriage returns, so a file that has them throughout keeps them.
  const crlf = text.includes('\r\n') && (!/(?<!\r)\n/.test(text) || !text.includes(input.old));
  const spelled = (part: string): string => (crlf ? part.replace(/\r?\n/g, '\r\n') : part);
  const old = spelled(input.old);
  const parts = text.split(old);
  if (parts.length === 1) throw new Refusal('no-match', `\`old\` is not in ${path}.${nearMiss(text, old)}`);
  const first = text.indexOf(old);
  const line = text.slice(0, first).split('\n').length;
  if (!all && text.includes(old, first + 1)) {
    throw new Refusal(
      'ambiguous',
      `\`old\` occurs ${Math.max(2, parts.length - 1)} times in ${path}, first at line ${line}. Give more of the text around it, or set all.`,
    );
  }
  const where = parts.length > 2 ? `in ${parts.length - 1} places` : `at line ${line}`;
  return { bytes: Buffer.from(parts.join(spelled(input.new))), report: `Edited ${path} ${where}.` };
}

function nearMiss(text: string, old: string): string {
  const opening = old.trim().split('\n')[0]?.trim();
  const index = opening ? linesOf(text).findIndex((line) => line.includes(opening)) : -1;
  return index < 0
    ? ' Read it again.'
    : ` Its first line is at line ${index + 1}: read from there, and copy the spacing exactly.`;
}

async function contentOf(place: WorkspacePath): Promise<Buffer | null> {
  if (lstatOrNull(place.absolute) === null) return null;
  if (existingFile(place).size > EDITABLE_BYTES)
    throw new Refusal('too-large', `${place.asked} is too large for this tool.`);
  return readFile(place.absolute);
}

export async function write(folders: Folders, call: Writing): Promise<string> {
  const place = locate(folders.root, call.input.path);
  if (call.input.path.endsWith('/') || isDraft(basename(place.path))) {
    throw new Refusal('bad-input', `${call.input.path} cannot be the name of a file.`);
  }
  const { bytes, report } = planOf(call, await contentOf(place));
  const found = lstatOrNull(place.absolute);
  const hasSecretName = (await secretMatcher(folders))(place);
  if (hasSecretName) await findSecrets(folders);
  await cover(folders, [place.path]);
  await mkdir(dirname(place.absolute), { recursive: true });
  await replace(folders, place.absolute, (draft) =>
    createFile(draft, bytes, found ? found.mode & 0o777 : undefined),
  );
  if (hasSecretName) await findSecrets(folders, true);
  return report;
}

/** A write is atomic, so the file is as it was or as planned. Any other content means that someone else changed it. */
export async function reconcileWrite(
  folders: Folders,
  call: Writing,
  tried: string,
  before: SnapshotId,
): Promise<Reconciled> {
  const place = locate(folders.root, call.input.path);
  // `write` calls `cover` first, so an ignored file that is still not covered was not written.
  if ((await ignoredIn(folders))(place.path) && !(await originalsOf(folders)).has(place.path))
    return { kind: 'repeatable' };
  const entry = (await entriesOf(folders, before)).get(place.path);
  const was = entry === undefined ? null : await readBlob(folders, entry);
  const now = await contentOf(place);
  const { bytes, report } = planOf(call, was);
  if (now?.equals(bytes)) return { kind: 'happened', outcome: outcomeOf(tried, report) };
  return { kind: (now && was ? now.equals(was) : now === was) ? 'repeatable' : 'unknown' };
}
