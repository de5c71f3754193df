/** Output too long for a window is stored in the ledger under a handle, by which the model can read it. */

import { noteText } from '../../core/agent/note.js';
import { callId, requestsOf, textOf } from '../../core/agent/reply.js';
import type { Task } from '../../db/agent/agents.js';
import { noteOf } from '../../db/agent/note.js';
import { turnsOfStint } from '../../db/agent/stints.js';
import { getOutput, putOutput } from '../../db/agent/tool-calls.js';
import type { Db } from '../../db/postgres/query.js';
import { workSoFar } from './authorship.js';
import type { WorkspaceContext } from './context.js';
import { type Outcome, shape } from './workspace/index.js';

/** Shortens an outcome to `room` characters, and stores the full output if anything was cut. */
export async function shortenAndStore(
  tx: Db,
  jobId: string,
  handle: string,
  outcome: Outcome,
  room = Number.POSITIVE_INFINITY,
): Promise<string> {
  const more = `The whole output has the handle "${handle}".`;
  const text = shape(outcome, { more, limit: room });
  if (text.includes(more)) await putOutput(tx, jobId, handle, outcome.output);
  return text.trim() === '' ? '(no output)' : text;
}

export async function textOfHandle(
  context: WorkspaceContext,
  task: Task,
  handle: string,
): Promise<string | undefined> {
  const { db, job } = context;
  if (handle === 'note') return noteText(await noteOf(db, task));
  if (handle === 'changes') return (await workSoFar(context)).patch;
  const stint = /^s(\d{1,9})$/.exec(handle)?.[1];
  if (stint !== undefined) return transcriptOf(db, job.id, Number(stint));
  return /^[\w.]+$/.test(handle) ? getOutput(db, job.id, handle) : undefined;
}

async function transcriptOf(db: Db, jobId: string, stint: number): Promise<string | undefined> {
  const lines = (await turnsOfStint(db, jobId, stint)).flatMap(({ number, reply, stopReason, toolCalls }) => {
    const requests = requestsOf(reply, stopReason);
    const calls = toolCalls.map((toolCall) => {
      const { name, input } = requests[toolCall.position - 1] ?? {};
      return `${callId(toolCall)} ${name} ${JSON.stringify(input)}\n${toolCall.result}`;
    });
    return [`Turn ${number}: ${textOf(reply)}`.trimEnd(), ...calls];
  });
  return lines.length === 0 ? undefined : lines.join('\n');
}
