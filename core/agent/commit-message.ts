/** The description of a finished task, for whoever reviews its branch. Only the summary and reasons are the model's. */

import type { Entry, EntryKind } from '../../schema/agent/note.js';
import type { FileChange } from '../../schema/agent/status.js';
import { clip } from '../text/clip.js';
import { oneLine } from '../text/markdown.js';

const SUBJECT_CHARACTERS = 72;
const MOST_FILES = 30;

interface Finished {
  jobId: string;
  /** What was asked, for a subject when the agent gave no summary. */
  asked: string;
  summary: string;
  files: FileChange[];
  checks: string[];
  failedAtFirst: string[];
  entries: Entry[];
}

export function trailerOf(jobId: string): string {
  return `Stint-Job: ${jobId}`;
}

export function commitMessage({
  jobId,
  asked,
  summary,
  files,
  checks,
  failedAtFirst,
  entries,
}: Finished): string {
  const said = summary.trim() || asked.trim();
  const subject =
    clip(oneLine(said.split(/\n|(?<=\.) /)[0] ?? '').replace(/\.$/, ''), SUBJECT_CHARACTERS) ||
    'Finish the task';
  const list = (heading: string, lines: string[]): string =>
    lines.length === 0 ? '' : [heading, ...lines.map(oneLine)].join('\n- ');
  const reasoned = (kind: EntryKind): string[] =>
    entries
      .filter((entry) => entry.kind === kind)
      .map(({ text, reason }) => `${text.replace(/\.$/, '')}: ${reason}`);
  const more = files.length > MOST_FILES ? [`and ${files.length - MOST_FILES} more`] : [];
  return `${[
    subject,
    said.replace(/\.$/, '') === subject ? '' : clip(said, 4000),
    list('Files:', [...files.slice(0, MOST_FILES).map(({ kind, path }) => `${kind} ${path}`), ...more]),
    list(
      'Checks:',
      checks.map(
        (name) =>
          `${name}: ${failedAtFirst.includes(name) ? 'failed before, passes now' : 'passed before, and still does'}`,
      ),
    ),
    list('Decisions:', reasoned('closed')),
    list('Dropped:', reasoned('dropped')),
    list(
      'Assumed:',
      entries.filter(({ question }) => question).map(({ text, reason }) => `${text} ${reason}`),
    ),
    trailerOf(jobId),
  ]
    .filter(Boolean)
    .join('\n\n')
    .replaceAll('\0', '')}\n`;
}
