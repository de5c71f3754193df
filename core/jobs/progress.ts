/** How far a job has got, in the same words at a terminal and in the Temporal UI. */
import prettyMilliseconds from 'pretty-ms';
import type { AgentStatus } from '../../schema/agent/status.js';
import type { Counts, JobStatus, StepStatus } from '../../schema/jobs/status.js';
import { RECORD_STATUSES } from '../../schema/jobs/status.js';
import { count, counted, sum } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';
import { dollarText } from '../text/money.js';
import { KINDS } from './kinds.js';

const PASS_NAMES = { retry: 'retried', groups: 'groups', step: 'rows' };

/** Counts, rate and time left. */
export function progressText(status: JobStatus): string {
  if (status.agent !== null) return agentProgressText(status.agent);
  const { done, total, failed } = status.pass ?? status;
  const unit = status.pass === null ? `${KINDS[status.kind].unit}s` : PASS_NAMES[status.pass.kind];
  const { rate, secondsLeft } = status;
  return [
    stepText(status),
    `${count(done)}/${count(total)} ${unit} (${Math.floor((100 * done) / total)}%)`,
    failed > 0 && `${count(failed)} failed`,
    rate !== null && `${rate < 10 ? rate.toPrecision(2) : count(Math.round(rate))}/s`,
    secondsLeft && `${prettyMilliseconds(secondsLeft * 1000, { unitCount: 2 })} left`,
    shippedText(status),
    status.state === 'waiting' && 'waiting',
  ]
    .filter(Boolean)
    .join(', ');
}

/** For a column of a list, as in "step 2/4, 40% of 300". */
export function shortProgressText(status: JobStatus): string {
  const { agent, steps } = status;
  if (agent !== null)
    return `${agent.item === null ? '' : `item ${count(agent.item.number)}/${count(agent.item.of)}, `}turn ${count(agent.turns)}`;
  const { done, total } = status.pass ?? status;
  const step = steps?.findIndex(({ state }) => state !== 'done') ?? -1;
  const where = step === -1 ? status.pass && `${status.pass.kind}, ` : `step ${step + 1}/${steps?.length}, `;
  return `${where ?? ''}${total === 0 ? 0 : Math.floor((100 * done) / total)}% of ${count(total)}`;
}

export function spendText({ spend, budget }: JobStatus): string {
  if (spend.dollars === null) return 'cost unknown';
  return `${dollarText(spend.dollars)}${budget === null ? '' : ` of ${dollarText(budget)}`}`;
}

function agentProgressText({ phase, item, stints, turns, wakeAt }: AgentStatus): string {
  if (phase === null) return 'preparing';
  const name = phase.name === `phase ${phase.number}` ? '' : ` (${oneLine(phase.name)})`;
  return [
    phase.of > 1 && `phase ${phase.number}/${phase.of}${name}`,
    item !== null && `item ${count(item.number)}/${count(item.of)}`,
    `stint ${count(stints)}`,
    `turn ${count(turns)}`,
    wakeAt !== null && `waiting until ${wakeAt.slice(0, 19)}Z`,
  ]
    .filter(Boolean)
    .join(', ');
}

function shippedText({ shipments }: JobStatus): string | false {
  const records = sum(shipments, (shipment) => shipment.records);
  return records > 0 && `${counted(records, 'record')} at the provider`;
}

function stepText({ steps }: JobStatus): string | false {
  const at = steps?.findIndex(({ state }) => state !== 'done') ?? -1;
  return (
    steps !== null &&
    (at === -1 ? counted(steps.length, 'step') : `step ${at + 1}/${steps.length} (${steps[at]?.name})`)
  );
}

/** Such as "1,200 ok, 3 failed". */
export function tallyText(counts: Counts): string {
  return RECORD_STATUSES.filter((name) => counts[name] > 0 || name === 'ok' || name === 'failed')
    .map((name) => `${count(counts[name])} ${name}`)
    .join(', ');
}

/** A label and a line for each step. */
export function stepRows(steps: StepStatus[]): string[][] {
  const width = Math.max(...steps.map(({ name }) => name.length));
  return steps.map((step, at) => [
    at === 0 ? 'Steps' : '',
    `${step.name.padEnd(width)}  ${step.state === 'waiting' ? 'not started' : `${count(step.done)}/${count(step.total)}: ${tallyText(step)}`}`,
  ]);
}
