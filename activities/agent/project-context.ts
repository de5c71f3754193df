/** The files of instructions that a stint is given: those that the job names, or else the project's own. */

import { relative, resolve } from 'node:path';
import { valueAt } from '../../core/agent/item-fields.js';
import type { ToolRequest } from '../../core/agent/reply.js';
import { usageError } from '../../core/errors.js';
import type { HeadParts } from '../../core/windows/agent-head.js';
import { contextBlock } from '../../core/windows/agent-head.js';
import type { Task } from '../../db/agent/agents.js';
import { snapshotAt } from '../../db/agent/snapshots.js';
import { readHead, turnsOfStint } from '../../db/agent/stints.js';
import type { Plan } from '../../schema/agent/job-file.js';
import type { ContextFile } from '../../schema/agent/turn.js';
import { phaseOf, valuesOf } from './context.js';
import type { ToolContext } from './own-calls.js';
import {
  fillText,
  instructionsIn,
  nestedInstructions,
  type Outcome,
  outerInstructions,
  readText,
  skillsIn,
  type ToolDefinition,
  type Workspace,
} from './workspace/index.js';

type ProjectContext = Pick<HeadParts, 'context' | 'skills'>;

/** `changed` are the paths that the work has touched so far, and `origin` the snapshot from before it. */
export async function contextOf(
  workspace: Workspace,
  plan: Plan,
  task: Pick<Task, 'phase' | 'values' | 'tools'>,
  { origin, changed }: { origin: string; changed: string[] },
): Promise<ProjectContext> {
  const isOwn = plan.context === undefined;
  const files = isOwn
    ? [
        ...(await outerInstructions(workspace)),
        ...(await instructionsIn(workspace, origin, '')),
        ...(await nestedInstructions(workspace, origin, changed)),
      ]
    : [];
  for (const named of [...(plan.context ?? []), ...phaseOf(plan, task).context]) {
    const path = fillText(named, valuesOf(plan, task));
    const text = await readText(workspace, path);
    if (text === null) {
      const remedy =
        'Put it there and accept it with `stint repair <job> --accept`, or take it out of the job file.';
      throw usageError('no-context-file', `The context file ${path} is not in the workspace.`, remedy);
    }
    files.push({ path, text });
  }
  const canRead = (task.tools as ToolDefinition[] | null)?.some(
    ({ name }) => name === 'read' || name === 'shell',
  );
  return {
    context: [...new Map(files.map((file) => [file.path, file])).values()],
    skills: isOwn && canRead ? await skillsIn(workspace, origin) : [],
  };
}

/** The instructions of the folders that a call has worked in, unless the stint has them already. */
export async function newInstructions(
  { db, job, agent, workspace, stint, request }: ToolContext & { request: ToolRequest },
  { output }: Outcome,
): Promise<ContextFile[] | null> {
  if (agent.plan.context !== undefined) return null;
  const [path, command] = ['path', 'command'].map((key) => valueAt(request.input, key));
  // Any word of a command may be a path, and its output ends with its working folder.
  const words =
    typeof command === 'string'
      ? `${command} ${output.slice(output.lastIndexOf('\n'))}`.split(/[\s"'=;&|<>()\]]+/)
      : [path];
  const paths = words.flatMap((word) =>
    typeof word === 'string' ? [relative(job.out, resolve(job.out, word))] : [],
  );
  const files = await nestedInstructions(workspace, await snapshotAt(db, job.id, 0), paths);
  if (files.length === 0) return null;

  const given = (await turnsOfStint(db, job.id, stint.number)).flatMap(({ toolCalls }) =>
    toolCalls.flatMap(({ context }) => context ?? []),
  );
  const known = [...(await readHead(db, stint)), ...given.map(contextBlock)].map(({ text }) => text);
  return files.filter((file) => !known.includes(contextBlock(file).text));
}
