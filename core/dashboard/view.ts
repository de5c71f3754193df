/** A job's status as the Temporal UI shows it. No record, answer, tool argument or agent's word is let through. */

import type { FleetMember } from '../../schema/agent/branch.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { CheckpointReport, JobStatus } from '../../schema/jobs/status.js';
import {
  type AttributeName,
  type Attributes,
  SEARCH_ATTRIBUTES,
  type View,
} from '../../schema/temporal/dashboard.js';
import { FLEET_HEADINGS, fleetTable } from '../agent/fleet.js';
import { SUMMARIES_FOLDER } from '../jobs/folder-marker.js';
import { progressText, shortProgressText, spendText, stepRows } from '../jobs/progress.js';
import { count, counted, moment } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';
import { type Advice, adviceFor } from './advice.js';

const FRESH_SECONDS = 10;
const FRESH_SECONDS_WHILE_SHIPPED = 60;
const FRESH_SECONDS_WITHOUT_ATTRIBUTES = 600;
const OPEN_SECONDS = 7 * 24 * 3600;
const BAR_WIDTH = 40;
const MOST_LISTED = 5;
const MOST_AGENTS = 50;
/** A source's name can be a conversation's title. */
const SUMMARY_FILE = new RegExp(`${SUMMARIES_FOLDER}/.*`, 's');

export function viewOf(
  status: JobStatus,
  usable: AttributeName[],
  now: Date,
  fleet: FleetMember[] = [],
): View {
  const { state, checkpoint, settled, shipments } = status;
  const advice = adviceFor(status);
  const all: Required<Attributes> = {
    StintKind: status.kind,
    StintState: state,
    StintReason: status.reason?.code ?? null,
    StintProgress: shortProgressText(status),
    StintDollars:
      status.spend.dollars && Number(status.spend.dollars.toFixed(status.spend.dollars < 1 ? 4 : 2)),
    StintAttention: advice?.needsPerson ?? false,
    StintDone: status.done,
    StintTotal: status.total,
    StintFailed: status.failed,
  };
  const missing = Object.keys(SEARCH_ATTRIBUTES).filter((name) => !usable.some((each) => each === name));
  const isAtRest = settled && state !== 'running' && state !== 'waiting';
  const isShipped = shipments.some((shipment) => shipment.state !== 'missing');
  // A job that came to rest before an attribute was registered must still get it.
  const restSeconds = missing.length > 0 ? FRESH_SECONDS_WITHOUT_ATTRIBUTES : null;
  const verdict = checkpoint === null ? '' : `; checkpoint: ${checkpoint.ok ? 'ok' : 'failed'}`;
  return {
    headline: `${state}: ${progressText(status)}${verdict}`,
    details: detailsOf(status, advice, missing, now, fleet),
    attributes: Object.fromEntries(usable.map((name) => [name, all[name]])),
    freshSeconds: isShipped ? FRESH_SECONDS_WHILE_SHIPPED : isAtRest ? restSeconds : FRESH_SECONDS,
    openSeconds: advice?.needsPerson ? OPEN_SECONDS : 0,
  };
}

function detailsOf(
  status: JobStatus,
  advice: Advice | null,
  missing: string[],
  now: Date,
  fleet: FleetMember[],
): string {
  const state = status.reason?.code === 'approval' ? 'awaiting approval' : status.state;
  const facts = factsOf(status).map(([name = '', value = '']) => `${name.padEnd(12)}${oneLine(value)}`);
  return [
    `### Job ${status.id} ${state === 'failed' ? 'has' : 'is'} ${state}`,
    advice && `**Why:** ${advice.why}`,
    advice && `**What to do:** ${advice.remedy}`,
    // The UI runs the cells of a Markdown table together.
    ['```', ...facts, '```'].join('\n'),
    fleet.length > 0 && ['```', ...fleetLines(fleet), '```'].join('\n'),
    `As of ${timeText(now.toISOString())}. Controls are under More Actions, Send an Update, in the UI that \`stint dashboard\` opens.`,
    missing.length > 0 &&
      `**Jobs cannot be filtered by ${missing.join(', ')}** until these search attributes are added to the namespace. The worker's log says why it could not add them.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A branch is named after its record, so each is shown as its agent's job. */
function fleetLines(fleet: FleetMember[]): string[] {
  const jobs = new Map(fleet.map(({ branch, job }) => [branch, job]));
  const rows = [
    FLEET_HEADINGS.with(1, 'Agent'),
    ...fleetTable(fleet, MOST_AGENTS, (branch) => jobs.get(branch) ?? ''),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
}

function factsOf(status: JobStatus): string[][] {
  const { agent, checkpoint, throttle, spend } = status;
  const { done, total } = status.pass ?? status;
  const filled = total === 0 ? 0 : Math.floor((BAR_WIDTH * done) / total);
  const tally = (['ok', 'duplicate', 'empty', 'failed'] as const).map(
    (name) => `${count(status[name])} ${name}`,
  );
  const passed = agent?.checks.filter((check) => check.passed).length;
  const rows = [
    ['Progress', `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)}`],
    ['', progressText(status)],
    throttle && ['Slowed by', throttle.limit === 'budget' ? 'the budget' : 'rate limits'],
    ...(status.steps === null ? [agent === null && ['Records', tally.join(', ')]] : stepRows(status.steps)),
    agent && ['Turns', `${count(agent.turns)} of at most ${count(agent.turnLimit)}`],
    agent?.checks.length && ['Checks', `${passed} of ${agent.checks.length} passed`],
    agent?.questions.length && ['Questions', `${agent.questions.map(({ id }) => id).join(', ')} open`],
    ['Model', status.model],
    status.endpoint !== BUILTIN_ENDPOINT && [
      'Spent',
      `${spendText(status)}, in ${counted(spend.calls, 'call')}`,
    ],
    ...(checkpoint === null ? [] : reportRows(checkpoint)),
  ];
  return rows.filter((row) => Array.isArray(row));
}

function reportRows({ ok, verdict, trigger, time, turn, discrepancies }: CheckpointReport): string[][] {
  const heading = ['Checkpoint', `${ok ? 'ok' : 'failed'} (${trigger}), at ${timeText(time)}`];
  if (ok) return [heading, ['', verdict]];
  // An agent names its own files.
  if (turn !== undefined)
    return [heading, ['', `${counted(discrepancies.length, 'difference')} after turn ${turn}`]];
  const lines = discrepancies.slice(0, MOST_LISTED).map(({ file, record, problem }) => {
    const [place, what] = [file, problem].map((text) =>
      text.replace(SUMMARY_FILE, `a file in ${SUMMARIES_FOLDER}/`),
    );
    return ['', `${place}${record === null ? '' : `, record ${record}`}: ${what}`];
  });
  const more = discrepancies.length - MOST_LISTED;
  return [heading, ...lines, ...(more > 0 ? [['', `and ${more} more`]] : [])];
}

function timeText(time: string): string {
  return `${moment(time)} UTC`;
}
