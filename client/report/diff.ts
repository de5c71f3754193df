/** An agent's work, as its report shows it. */

import { StintError } from '../../core/errors.js';
import { clip } from '../../core/text/clip.js';
import { count } from '../../core/text/counts.js';
import { changes } from '../agent/workspace.js';
import { requireWorker } from '../jobs/find.js';
import type { Session } from '../session.js';
import { type Html, html } from './html.js';
import { section } from './parts.js';

const MOST_LINES = 5000;

/** Only a worker on the workspace's host can read the snapshots, so without one the section says so. */
export async function diffSection(session: Session, jobId: string): Promise<Html> {
  const patch = await requireWorker(session, jobId)
    .then(() => changes(session, jobId, {}))
    .then(
      (found) => found.patch,
      (error: unknown) => (error instanceof StintError ? error : Promise.reject(error)),
    );
  if (typeof patch !== 'string') return section('Changes', `They cannot be shown. ${patch.message}`);
  if (patch === '') return section('Changes', 'No file has changed.');
  const lines = patch.trimEnd().split('\n');
  const files = lines
    .slice(0, MOST_LINES)
    .join('\n')
    .split(/^(?=diff --git )/m);
  return section(
    'Changes',
    lines.length > MOST_LINES &&
      html`Only the first ${count(MOST_LINES)} lines. <code>stint changes ${jobId}</code> prints all.`,
    html`<div class="changes">${files.map(fileDiff)}</div>`,
  );
}

function fileDiff(patch: string): Html {
  const [header = '', ...lines] = patch.trimEnd().split('\n');
  const start = lines.findIndex((line) => line.startsWith('@@'));
  const rows = lines.slice(Math.max(0, start)).map((line) => {
    const text = clip(line.slice(1), 500);
    if (start < 0 || line.startsWith('@')) return html`<span class="faint">${line}</span>`;
    return line.startsWith('+')
      ? html`<ins>${text}</ins>`
      : line.startsWith('-')
        ? html`<del>${text}</del>`
        : html`<span>${text}</span>`;
  });
  return html`<p class="changed"><span><code>${header.replace(/^.* "?b\//, '')}</code></span></p><pre class="changed">${rows}</pre>`;
}
