import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

/** The folder of the Cowork task that a transcript or audit log belongs to. */
export function coworkTaskOf(path: string): string | undefined {
  return /^(.*\/local_[^/]+)\/(\.claude\/projects\/.+|audit\.jsonl[^/]*)$/.exec(path)?.[1];
}

export function isAuditLog(path: string): boolean {
  return /\/local_[^/]+\/audit\.jsonl[^/]*$/.test(path);
}

/** `local_<id>.json` describes a task, and holds the owner's email address and system prompt. */
export function isTaskFile(path: string, keys: Set<string>): boolean {
  const marks = ['sessionId', 'systemPrompt', 'emailAddress', 'createdAt'];
  return (
    keys.has('cliSessionId') || (/\/local_[^/]+\.json$/.test(path) && marks.some((key) => keys.has(key)))
  );
}

export async function hasTranscriptsOnDisk(task: string): Promise<boolean> {
  const names = await readdir(join(task, '.claude', 'projects'), { recursive: true }).catch(() => []);
  return names.some((name) => name.endsWith('.jsonl'));
}
