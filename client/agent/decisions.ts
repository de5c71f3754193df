/** Writes a note's decisions and dropped paths as architecture decision records, one file each. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { slugOf } from '../../core/agent/branch-name.js';
import { idOf } from '../../core/agent/note.js';
import { phasesOf } from '../../core/agent/plan.js';
import { isWithin } from '../../core/environment/paths.js';
import { usageError } from '../../core/errors.js';
import { hasWorkspace, requireKind } from '../../core/jobs/kinds.js';
import { clip } from '../../core/text/clip.js';
import { markdownText } from '../../core/text/markdown.js';
import { getAgent } from '../../db/agent/agents.js';
import type { EntryRow } from '../../db/agent/note.js';
import { noteHistory } from '../../db/agent/note.js';
import { getJob, jobAt } from '../../db/jobs/jobs.js';
import { canonical } from '../jobs/folders.js';
import type { Session } from '../session.js';

const FOLDERS = ['docs/adr', 'doc/adr', 'docs/decisions', 'docs/architecture/decisions'] as const;

/** Returns the files that it wrote. One that an earlier call wrote is left as it is, since a person may have edited it. */
export async function writeDecisions(
  { ledger: { db }, settings }: Session,
  jobId: string,
  given?: string,
): Promise<string[]> {
  const job = requireKind(await getJob(db, jobId), hasWorkspace);
  const folder = canonical(
    given ?? join(job.out, FOLDERS.find((name) => existsSync(join(job.out, name))) ?? FOLDERS[0]),
  );
  const owner = await jobAt(db, settings.host, job.out);
  if (owner && !['complete', 'cancelled'].includes(owner.runState) && isWithin(job.out, folder))
    throw usageError(
      'job-running',
      `New files in ${job.out} would halt job ${owner.id}, which has not ended.`,
      'Wait for it to end, or name a folder outside it: --decisions DIR.',
    );

  const { plan } = await getAgent(db, jobId);
  const entries = (await noteHistory(db, jobId)).filter(
    ({ kind, ended }) => ended === null && (kind === 'closed' || kind === 'dropped'),
  );
  const names = existsSync(folder) ? (await readdir(folder)).filter((name) => name.endsWith('.md')) : [];
  const existing = (await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8')))).join('\n');
  let number = Math.max(0, ...names.map((name) => Number.parseInt(name, 10) || 0));
  const written: string[] = [];
  for (const entry of entries) {
    const origin = `Stint job ${jobId}, entry ${idOf(entry)}.`;
    if (existing.includes(origin)) continue;
    const path = join(
      folder,
      `${String(++number).padStart(4, '0')}-${slugOf(entry.text, 50) || 'decision'}.md`,
    );
    await mkdir(folder, { recursive: true });
    await writeFile(path, recordOf(number, entry, plan.brief ?? phasesOf(plan)[0]?.brief ?? '', origin), {
      flag: 'wx',
    });
    written.push(path);
  }
  return written;
}

function recordOf(
  number: number,
  { kind, text, reason, author, createdAt }: EntryRow,
  task: string,
  origin: string,
): string {
  return `${[
    `# ${number}. ${markdownText(clip(text, 100)).replace(/\.$/, '')}`,
    `Date: ${createdAt.toISOString().slice(0, 10)}`,
    '## Status',
    kind === 'closed' ? 'Accepted' : 'Rejected',
    '## Context',
    `It arose in this task: ${markdownText(clip(task, 500))}`,
    '## Decision',
    markdownText(kind === 'closed' ? text : `Not taken: ${text}`),
    '## Reason',
    markdownText(reason ?? ''),
    `Decided by ${author === 'person' ? 'a person' : 'the agent'} in ${origin}`,
  ].join('\n\n')}\n`;
}
