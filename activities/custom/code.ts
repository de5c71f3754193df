/** Custom code as the steps call it. */
import type { Effect } from '../../schema/agent/tools.js';
import type { ItemValues, Need } from '../../schema/jobs/custom.js';
import type { JobStatus, Result } from '../../schema/jobs/status.js';
import type { Json } from '../../schema/json.js';

interface Timed {
  /** How long one call may take. */
  seconds: number;
}

export interface InWorkspace {
  workspace: string;
  item: ItemValues | null;
  signal: AbortSignal;
}

interface CustomTool extends Timed {
  description: string;
  inputSchema: { type: 'object'; [keyword: string]: unknown };
  effect: Effect;
  /** `unfit`: the input was refused, and the tool not called. `error`: it failed, and did nothing. */
  run(
    input: unknown,
    context: InWorkspace & { key: string },
  ): Promise<{ output: string } | { unfit: string } | { error: string }>;
}

/** A check resolves with what is wrong, or null. */
export interface AnswerCheck extends Timed {
  run(output: Json, context: { text: string; signal: AbortSignal }): Promise<string | null>;
}

export interface WorkspaceCheck extends Timed {
  run(context: InWorkspace): Promise<string | null>;
}

export interface CustomHook extends Timed {
  onResults?(results: Result[], context: { job: string; revision: number; signal: AbortSignal }): unknown;
  onStop?(status: JobStatus, context: { signal: AbortSignal }): unknown;
}

export interface CustomCode {
  tools: ReadonlyMap<string, CustomTool>;
  answerChecks: ReadonlyMap<string, AnswerCheck>;
  workspaceChecks: ReadonlyMap<string, WorkspaceCheck>;
  hooks: ReadonlyMap<string, CustomHook>;
  /** What custom code throws may quote a record, so it goes here, and never to Temporal or a job's status. */
  log(line: string): void;
}

export function needsMetBy({ tools, answerChecks, workspaceChecks, hooks }: CustomCode): Need[] {
  const kinds = [
    ['tool', tools],
    ['answer check', answerChecks],
    ['workspace check', workspaceChecks],
    ['hook', hooks],
  ] as const;
  return kinds.flatMap(([kind, pieces]) => [...pieces.keys()].map((name): Need => `${kind} ${name}`)).sort();
}

export class CustomCodeTimeout extends Error {}

/** Runs custom code with a timeout. It cannot be killed, so its signal is aborted and it is no longer awaited. */
export async function within<T>(
  { seconds }: Timed,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const stopper = new AbortController();
  const { signal } = stopper;
  const timer = setTimeout(
    () => stopper.abort(new CustomCodeTimeout(`It did not return within ${seconds} s.`)),
    seconds * 1000,
  );
  const relay = (): void => stopper.abort(outer?.reason);
  outer?.addEventListener('abort', relay);
  try {
    return await new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      Promise.resolve(signal).then(work).then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', relay);
  }
}

export function traceOf(error: unknown): string {
  return error instanceof Error && !(error instanceof CustomCodeTimeout) && error.stack
    ? error.stack
    : String(error);
}
