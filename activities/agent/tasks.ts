import { insertTask, latestTask, type Task, updateTask } from '../../db/agent/agents.js';
import { usageError } from '../../schema/errors.js';
import type { HeadParts } from '../window/agent-head.js';
import { type ListItem, parseItems } from './items.js';
import { isLastTask, phaseOf, type Scene } from './scene.js';
import { listTools, readText } from './workspace/index.js';

/** The task under way, begun now if the one before is done, with its item read afresh from the disk. */
export async function currentTask(scene: Scene): Promise<{ task: Task; item: HeadParts['item'] }> {
  const { db, job, agent, workspace, save } = scene;
  const { plan } = agent;
  const latest = await latestTask(db, job.id);
  // Only a granted request ends a job, so one that is going on has its last task open again.
  const open = latest && (latest.doneTurn === null || isLastTask(plan, latest)) ? latest : undefined;
  const sibling = open ?? (latest && latest.item < latest.items ? latest : undefined);
  const index = sibling?.phase ?? (latest?.phase ?? -1) + 1;
  const phase = phaseOf(plan, { phase: index });

  const list = phase.each === undefined ? [] : await readList(scene, phase.each);
  const number = Math.min(list.length, open?.item || (sibling?.item ?? 0) + 1);
  const found = list[number - 1];
  const facts = {
    item: number,
    items: list.length,
    values: found?.values ?? null,
    tools: sibling?.tools ?? (await listTools(workspace, phase.tools ?? plan.tools)),
    doneTurn: null,
  };
  const task = await save(async (tx) => {
    if (open !== undefined) return updateTask(tx, open, facts).then(() => ({ ...open, ...facts }));
    const place = { jobId: job.id, number: (latest?.number ?? 0) + 1, phase: index, fromTurn: agent.turns };
    return insertTask(tx, { ...place, ...facts, baseline: sibling?.baseline ?? agent.snapshot });
  });
  if (phase.each === undefined) return { task, item: null };
  return { task, item: { file: phase.each, number, of: list.length, text: found?.text ?? '' } };
}

async function readList({ workspace }: Scene, path: string): Promise<ListItem[]> {
  const text = await readText(workspace, path);
  if (text !== null) return parseItems(path, text);
  throw usageError(
    'no-item-file',
    `A phase runs for each item of ${path}, which is not in the workspace.`,
    'Put it there and accept it with `stint repair <job> --accept`, then resume the job. An `exists` check on the phase before prevents this.',
  );
}
