import { join } from 'node:path';
import type { LabelCounts } from '../../client/jobs/watch.js';
import { AGENTS_WAITING, FLEET_HEADINGS, fleetTable } from '../../core/agent/fleet.js';
import { originsText } from '../../core/answers/origins.js';
import { RESULTS_FILE } from '../../core/jobs/folder-marker.js';
import { hasFolder, hasWorkspace, KINDS } from '../../core/jobs/kinds.js';
import { progressText, spendText, stepRows, tallyText } from '../../core/jobs/progress.js';
import { hasFailures } from '../../core/jobs/state.js';
import { moment } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import { dollarText } from '../../core/text/money.js';
import type { FleetMember } from '../../schema/agent/branch.js';
import type { OriginCount } from '../../schema/batch/origins.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import { RESOURCE_NAMES, type Throttle } from '../../schema/calls/rates.js';
import type { CheckpointReport, FailureCause, JobState, JobStatus } from '../../schema/jobs/status.js';
import { colors, plain } from '../output.js';
import { agentRows } from './agent.js';
import { shipmentRows } from './shipments.js';
import { columns, count, counted, indent, quoted, shortPath } from './text.js';

export function stateText(state: JobState): string {
  const paint = {
    running: colors.cyan,
    complete: colors.green,
    halted: colors.red,
    failed: colors.red,
  } as Record<string, (text: string) => string>;
  return (paint[state] ?? colors.yellow)(state);
}

/** How to name the job in a suggested command. */
export function jobName(status: JobStatus): string {
  const path = shortPath(status.out);
  return !hasFolder(KINDS[status.kind]) ||
    status.agent?.branch ||
    path.startsWith('/') ||
    path.startsWith('-')
    ? status.id
    : quoted(path);
}

export function reasonText(status: JobStatus): string {
  const { reason, kind } = status;
  if (reason === null) return '';
  const remedy = hasWorkspace(KINDS[kind])
    ? reason.remedy.replaceAll('<job>', () => jobName(status))
    : reason.remedy;
  return plain(`${reason.message}\n${remedy}`);
}

export function labelsText(labels: Record<string, number>): string {
  return plain(
    Object.entries(labels)
      .map(([label, records]) => `${count(records)} ${label}`)
      .join(', '),
  );
}

function checkpointText({ ok, turn, time }: CheckpointReport): string {
  const extent = turn === undefined ? '' : ` after turn ${turn}`;
  return `${ok ? `passed${extent}` : 'failed'}, at ${moment(time)} UTC`;
}

interface Details {
  failures: FailureCause[];
  labels: LabelCounts[];
  origins: OriginCount[];
  ui: string | null;
  fleet?: FleetMember[];
}

const MOST_AGENTS = 50;

export function statusText(
  status: JobStatus,
  { failures: causes, labels, origins, ui, fleet }: Details,
): string {
  const { groups, checkpoint, steps } = status;
  // A trial that is `ok` may well be wrong, so a probe's are counted in its heat map.
  const recordRows =
    KINDS[status.kind].unit === 'trial' ? [] : steps ? stepRows(steps) : [['Records', tallyText(status)]];
  const answers = originsText(origins);
  const rows = [
    ['Progress', progressText(status)],
    ...(status.throttle === null ? [] : [['Waiting for', throttleText(status.throttle)]]),
    ...shipmentRows(status),
    ...(status.agent === null ? recordRows : agentRows(status.agent)),
    ...(answers === null ? [] : [['Answers', plain(answers)]]),
    ...labels.map(({ step, counts }, at) => [
      at === 0 ? 'Labels' : '',
      (step === null ? '' : `${step}: `) + labelsText(counts),
    ]),
    ...(groups === null
      ? []
      : [
          [
            'Index',
            `${count(groups.done - groups.failed)} of ${counted(groups.total, 'group')} summarised${groups.failed > 0 ? `, ${count(groups.failed)} failed` : ''}`,
          ],
        ]),
    ...causes.map((cause, at) => [
      at === 0 ? 'Failures' : '',
      `${cause.step === undefined ? counted(cause.count, 'record') : `${counted(cause.count, 'row')} of ${cause.step}`}, first [${cause.first}]: ${oneLine(cause.error)}`,
    ]),
    [
      'Model',
      status.endpoint === BUILTIN_ENDPOINT
        ? `${status.model} (built in)`
        : plain(
            `${status.model} at ${status.endpoint}${status.provider === 'anthropic' ? '' : ` (${status.provider})`}`,
          ),
    ],
    ...(status.endpoint === BUILTIN_ENDPOINT ? [] : spendRows(status)),
    ...(checkpoint === null ? [] : [['Checkpoint', checkpointText(checkpoint)]]),
    ...(KINDS[status.kind].folder === 'output folder'
      ? [['Results', shortPath(join(status.out, RESULTS_FILE))]]
      : []),
    ...(hasWorkspace(KINDS[status.kind]) ? [['Workspace', shortPath(status.out)]] : []),
    ...(ui === null ? [] : [['Temporal UI', ui]]),
  ];
  const revision = status.revision > 1 ? `, revision ${status.revision},` : '';
  const heading = `Job ${status.id}${revision} ${status.state === 'failed' ? 'has' : 'is'} ${stateText(status.state)}`;
  const agents =
    fleet &&
    `\n${indent(columns([FLEET_HEADINGS.map(colors.dim), ...fleetTable(fleet, MOST_AGENTS)], [3, 4, 5]))}\n`;
  return [heading, indent(columns(rows)), agents, reasonText(status), nextMove(status)]
    .filter(Boolean)
    .join('\n');
}

function throttleText({ limit, owner, perMinute }: Throttle): string {
  if (limit === 'budget') return 'calls in flight, whose worst case fills the budget';
  if (limit === 'refusals') {
    const pace = perMinute === null ? 'holding back' : `slowed to ${count(perMinute)} a minute`;
    return `the endpoint, which has been refusing calls (${pace})`;
  }
  const whose = owner === 'job' ? "the job's own" : "the account's";
  return `${whose} rate limit of ${count(perMinute ?? 0)} ${RESOURCE_NAMES[limit]} a minute`;
}

function spendRows(status: JobStatus): string[][] {
  const { dollars, assumed, calls, unpricedCalls, cacheHits, tokens } = status.spend;
  const spent = [
    dollars === null ? 'unknown (give the price with --prices)' : spendText(status),
    assumed > 0 && `including ${dollarText(assumed)} assumed for calls whose outcome is unknown`,
    dollars !== null && unpricedCalls > 0 && `leaving out ${counted(unpricedCalls, 'call')} with no price`,
  ];
  const used = [
    count(calls),
    `${count(tokens.input + tokens.cacheWrite + tokens.cacheRead)} tokens in`,
    `${count(tokens.output)} out`,
    cacheHits > 0 && `${counted(cacheHits, 'cache hit')} (${counted(tokens.cacheRead, 'token')})`,
  ];
  return [
    ['Spent', spent.filter(Boolean).join(', ')],
    ['Calls', used.filter(Boolean).join(', ')],
  ];
}

export function nextMove(status: JobStatus): string {
  const name = jobName(status);
  switch (status.state) {
    case 'running':
      return `To follow it: stint watch ${name}`;
    case 'failed':
      return '';
    case 'halted':
      if (status.agent !== null && !status.checkpoint?.ok)
        return `To undo the change: stint repair ${name}\nTo keep it: stint repair ${name} --accept`;
      return status.checkpoint?.ok ? `To go on: stint resume ${name}` : `To repair it: stint repair ${name}`;
    case 'complete':
      if (status.agent?.branch?.commit)
        return `To see its work: git log -p ${status.agent.branch.base.slice(0, 9)}..${status.agent.branch.name}\nTo ask for changes: stint tell ${name} "..."`;
      if (status.agent !== null) return `To see its work: stint changes ${name}`;
      return hasFailures(status) && !KINDS[status.kind].isPreview
        ? `To try the failed records again: stint retry ${name}`
        : '';
    case 'waiting':
      return status.reason?.code === 'missing-key' ? `To go on: stint resume ${name}` : '';
    case 'paused':
      if (status.reason?.code === AGENTS_WAITING) return '';
      if (status.agent !== null && /`stint (approve|tell)/.test(status.reason?.remedy ?? '')) return '';
      return `To go on: stint resume ${name}${status.reason?.code === 'budget' ? ' --budget <dollars>' : ''}`;
    case 'cancelled':
      return `To go on: stint resume ${name}`;
  }
}

/** The job's `labels` are those of its last step that has any. Each step has its own too. */
export function labelsJson({ steps }: JobStatus, all: LabelCounts[]): object {
  const of = (name: string): object | null => all.find(({ step }) => step === name)?.counts ?? null;
  return {
    labels: all.at(-1)?.counts ?? null,
    steps: steps?.map((step) => ({ ...step, labels: of(step.name) })) ?? null,
  };
}
