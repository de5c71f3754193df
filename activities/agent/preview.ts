/** An agent's first window, built without running any of the job's commands or servers. */

import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fieldsUsedBy } from '../../core/agent/item-fields.js';
import { parseItems } from '../../core/agent/items.js';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { noteText } from '../../core/agent/note.js';
import { nameOfCheck, phasesOf, textOfRule } from '../../core/agent/plan.js';
import { nextTurn, tokensOf } from '../../core/windows/agent-ending.js';
import { headOf } from '../../core/windows/agent-head.js';
import type { Plan } from '../../schema/agent/job-file.js';
import { BUILT_IN_TOOLS } from '../../schema/agent/tools.js';
import type { Block } from '../../schema/calls/window.js';
import type { Options } from '../../schema/jobs/options.js';
import { phaseOf, valuesOf, workspaceOf } from './context.js';
import { fixedPartsOf } from './open-stint.js';
import { contextOf } from './project-context.js';
import { fillText, listTools, readText, removeTree, takeSnapshot } from './workspace/index.js';

export interface Preview {
  checks: string[];
  /** In the order in which they are sent. */
  window: Block[];
  tokens: number;
  /** What only a real run can put in the window. */
  missing: string[];
}

export async function previewAgent(folder: string, plan: Plan, options: Options): Promise<Preview> {
  const home = await mkdtemp(join(tmpdir(), 'stint-preview-'));
  try {
    const workspace = workspaceOf(
      { home },
      { id: 'preview', out: folder, options },
      { plan: { ...plan, mcp: {} }, branch: null },
    );
    const phase = phaseOf(plan, { phase: 0 });
    const names = phase.tools ?? plan.tools;
    const tools = await listTools(
      workspace,
      BUILT_IN_TOOLS.filter((name) => names?.includes(name) ?? true),
    );
    const text = phase.each === undefined ? null : await readText(workspace, phase.each);
    const items = text === null ? [] : parseItems(phase.each ?? '', text, fieldsUsedBy(plan, phase));
    const item =
      phase.each === undefined
        ? null
        : { file: phase.each, number: 1, of: items.length, text: items[0]?.text ?? '' };
    const task = { phase: 0, values: items[0]?.values ?? null, tools };
    const named = (checks: Plan['checks']): string[] =>
      checks.map((check) => fillText(nameOfCheck(check), valuesOf(plan, task)));

    const head = headOf({
      ...fixedPartsOf(plan, task, tools, item),
      ...(await contextOf(workspace, plan, task, { origin: await takeSnapshot(workspace), changed: [] })),
      followUps: [],
      changes: [],
      diff: '',
      earlierStint: null,
      outside: { latest: [], total: 0 },
      checks: named([...phase.checks, ...plan.checks]).map((name) => ({
        name,
        passed: false,
        text: '(Its result will be here.)',
      })),
      note: noteText([]),
    });
    const rules = [...plan.rules, ...phase.rules].map((rule) =>
      fillText(textOfRule(rule), valuesOf(plan, task)),
    );
    const turn = nextTurn(
      head,
      [],
      { rules, next: null, dropped: [], isTested: false, restart: false },
      agentLimitsOf(options),
    );
    const window = [...head, ...(turn?.closing ?? [])];
    const hasOthers =
      Object.keys(plan.mcp).length > 0 ||
      plan.index !== undefined ||
      names?.some((name) => typeof name !== 'string');
    return {
      checks: [...phasesOf(plan).flatMap(({ checks }) => checks), ...plan.checks].map(nameOfCheck),
      window,
      tokens: turn?.tokens ?? tokensOf(window),
      missing: ["the checks' results", ...(hasOthers ? ['MCP and custom tools'] : [])],
    };
  } finally {
    await removeTree(home);
  }
}
