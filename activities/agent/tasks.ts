import { fieldsUsedBy } from '../../core/agent/item-fields.js';
import { listingOf, parseItems } from '../../core/agent/items.js';
import { usageError } from '../../core/errors.js';
import type { HeadParts } from '../../core/windows/agent-head.js';
import { earlierItems, insertTask, latestTask, type Task, updateTask } from '../../db/agent/agents.js';
import { putOutput } from '../../db/agent/tool-calls.js';
import type { Item, ListItem } from '../../schema/agent/rules.js';
import { ITEMS_HANDLE } from '../../schema/agent/status.js';
import { isLastTask, phaseOf, type WorkspaceContext } from './context.js';
import { listTools, readText } from './workspace/index.js';

/** The task under way, begun now if the one before is done, with its item read afresh from the disk. */
export async function currentTask(
  context: WorkspaceContext,
): Promise<{ task: Task; item: HeadParts['item'] }> {
  const { db, job, agent, workspace, save } = context;
  const { plan } = agent;
  const latest = await latestTask(db, job.id);
  // Only a successful `finish` ends a job, so if it is running after its last task was done, that task is reopened.
  const open = latest && (latest.doneTurn === null || isLastTask(plan, latest)) ? latest : undefined;
  const sibling = open ?? (latest && latest.item < latest.items ? latest : undefined);
  const index = sibling?.phase ?? (latest?.phase ?? -1) + 1;
  const phase = phaseOf(plan, { phase: index });

  // A follow-up is about the whole of the work, and has no item.
  const each = open?.request ? undefined : phase.each;
  const list = each === undefined ? [] : await readList(context, each, fieldsUsedBy(plan, phase));
  const number = Math.min(list.length, await placeIn(context, list, sibling, open !== undefined));
  const found = list[number - 1];
  const facts = {
    item: number,
    items: list.length,
    values: found?.values ?? null,
    tools: sibling?.tools ?? (await listTools(workspace, phase.tools ?? plan.tools)),
    doneTurn: null,
  };
  const task = await save(async (tx) => {
    if (each !== undefined) await putOutput(tx, job.id, ITEMS_HANDLE, listingOf(each, list).join('\n'));
    if (open !== undefined) return updateTask(tx, open, facts).then(() => ({ ...open, ...facts }));
    const place = { jobId: job.id, number: (latest?.number ?? 0) + 1, phase: index, fromTurn: agent.turns };
    return insertTask(tx, { ...place, ...facts, baseline: sibling?.baseline ?? agent.snapshot });
  });
  if (each === undefined) return { task, item: null };
  return { task, item: { file: each, number, of: list.length, text: found?.text ?? '' } };
}

/** The number of the item to work on. Items are matched by content, since adding or removing one shifts the numbers. */
async function placeIn(
  { db }: WorkspaceContext,
  list: ListItem[],
  last: Task | undefined,
  isOpen: boolean,
): Promise<number> {
  if (last === undefined || last.item === 0) return 1;
  const place = last.item + (isOpen ? 0 : 1);
  const identityOf = ({ number: _number, ...values }: Item): string =>
    JSON.stringify(values.title ?? values.id ?? values.text ?? values);
  const finished = [...(await earlierItems(db, last)), ...(isOpen ? [] : [last])];
  const done = new Map<string, number>();
  for (const identity of finished.map(({ values }) => identityOf(values ?? {})))
    done.set(identity, (done.get(identity) ?? 0) + 1);
  const from = last.items === list.length ? place : 1;
  for (const [at, { values }] of list.entries()) {
    // Items may be alike, so each one that was done accounts for only one.
    const times = done.get(identityOf(values)) ?? 0;
    if (times > 0) done.set(identityOf(values), times - 1);
    else if (at + 1 >= from) return at + 1;
  }
  return place;
}

async function readList({ workspace }: WorkspaceContext, path: string, used: string[]): Promise<ListItem[]> {
  const text = await readText(workspace, path);
  if (text !== null) return parseItems(path, text, used);
  throw usageError(
    'no-item-file',
    `A phase runs for each item of ${path}, which is not in the workspace.`,
    'Put it there and accept it with `stint repair <job> --accept`, then resume the job. An `exists` check on the phase before prevents this.',
  );
}
