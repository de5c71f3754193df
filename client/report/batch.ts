import { FLEET_HEADINGS, fleetTable } from '../../core/agent/fleet.js';
import { originsText } from '../../core/answers/origins.js';
import { isFinished } from '../../core/answers/stop-reasons.js';
import { codeOf } from '../../core/errors.js';
import { count, counted, moment, percent, sum } from '../../core/text/counts.js';
import { dollarText } from '../../core/text/money.js';
import { readFleet } from '../../db/agent/fleet.js';
import { countsOf, latestRevision, type Pass, publishedPasses } from '../../db/batch/passes.js';
import { commonFailures, countOrigins } from '../../db/batch/results.js';
import { firstAnswered } from '../../db/calls/calls.js';
import { type Tally, tallyCalls, tallyRecords } from '../../db/calls/tallies.js';
import { checkpointsAfter } from '../../db/jobs/checkpoints.js';
import type { Db } from '../../db/postgres/query.js';
import type { FleetMember } from '../../schema/agent/branch.js';
import type { OriginCount } from '../../schema/batch/origins.js';
import type { CheckpointReport, JobStatus } from '../../schema/jobs/status.js';
import { stepPass } from '../results/steps.js';
import { changeOf } from '../windows/compare.js';
import { windowAt } from '../windows/read.js';
import { changeList } from './changes.js';
import { type Chart, type Colour, timeline } from './chart.js';
import { checkpointLane, checkpointSection } from './checkpoints.js';
import { groupSections } from './groups.js';
import { type Content, type Html, html } from './html.js';
import type { ReportExtras } from './parts.js';
import { duration, figures, section, table } from './parts.js';
import { columnAt, type Period, periodsOf } from './periods.js';
import { cacheChart, spendCharts, spendFigures } from './spend.js';

const MOST_CAUSES = 25;

const MEANINGS: Record<string, string> = {
  end_turn: 'The model finished its reply',
  max_tokens: 'The reply was cut off at its length limit',
  refusal: 'The model declined',
  busy: 'The endpoint was overloaded, limiting the rate, or away',
  late: 'No reply came before the deadline',
  broken: 'The call broke off, or the server failed',
  rejected: 'The endpoint will not accept this request',
  blocked: 'The endpoint accepts no request until a person acts',
};
const ERRORS = ['busy', 'late', 'broken', 'rejected', 'blocked'];

/** A `by` step's groups come first, since they are what a colleague wants to read. */
export async function batchReport(db: Db, status: JobStatus, { step }: ReportExtras): Promise<Content> {
  const revision = await latestRevision(db, status.id);
  const published = publishedPasses(revision);
  const latest = revision.plan === null ? undefined : published.at(-1);
  const pass = step === undefined ? (latest ?? revision.records) : stepPass(revision, step);
  const run = await runSections(db, status, pass);
  const grouped = published.filter(
    (each) => each.kind === 'groups' && each.name !== null && each.step <= pass.step,
  );
  if (pass.kind !== 'groups') return run;
  const groups: Content[] = [];
  for (const each of grouped.reverse()) groups.push(await groupSections(db, revision, each));
  return [groups, html`<details><summary>How it was run</summary>${run}</details>`];
}

async function runSections(db: Db, status: JobStatus, pass: Pass): Promise<Content> {
  const tallies = await tallyCalls(db, status.id);
  const finishes = await tallyRecords(db, status.id);
  const reports = await checkpointsAfter(db, status.id, 0);
  const { width, periods } = periodsOf(tallies.map(({ second }) => second));
  const seconds = width * periods.filter(({ idle }) => !idle).length;
  const { done, total, failed, revision } = status;
  const headline = figures([
    { label: 'Records done', value: count(done), note: `of ${count(total)}, in revision ${revision}` },
    {
      label: 'Failed',
      value: count(failed),
      note: `${failed > 0 && 100 * failed < done ? 'under 1%' : percent(failed, done)} of those done`,
      tone: failed > 0 ? 'bad' : undefined,
    },
    {
      label: 'Records a second',
      // A Message Batch's calls are timed by their collection, which says nothing of the provider's pace.
      value: tallies.some(({ timed }) => timed > 0)
        ? rateText(sum(finishes, ({ records }) => records) / seconds)
        : '–',
      note:
        seconds > 0
          ? `over ${duration(seconds)} of calls`
          : status.spend.calls > 0
            ? 'only its agents made calls'
            : 'no call was made',
    },
    ...spendFigures(status),
  ]);
  return [
    headline,
    status.steps && stepSection(status.steps),
    fleetSection(await readFleet(db, status.id)),
    recordSection(pass, await countOrigins(db, pass)),
    tallies.length > 0 && activitySection({ status, width, periods, tallies, finishes, reports }),
    await failureSection(db, status, pass),
    tallies.length > 0 && outcomeSection(tallies),
    await windowSection(db, status.id, pass),
    checkpointSection(reports),
  ];
}

function rateText(rate: number): string {
  return rate.toLocaleString(
    'en-US',
    rate < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}

function stepSection(steps: NonNullable<JobStatus['steps']>): Html {
  const rows = steps.map(({ name, model, state, total, done, skipped, failed }) => [
    name,
    model,
    state,
    ...(state === 'waiting' ? ['', '', '', ''] : [total, done, skipped, failed].map(count)),
  ]);
  return section(
    'Steps',
    null,
    table(['Step', 'Model', 'State', 'Rows', 'Done', 'Skipped', 'Failed'], rows, [3, 4, 5, 6]),
  );
}

function fleetSection(fleet: FleetMember[]): Content {
  const lead = html`<code>stint report BRANCH</code> shows one agent's turns and changes.`;
  return (
    fleet.length > 0 &&
    section('Agents', lead, table(FLEET_HEADINGS, fleetTable(fleet, fleet.length), [3, 4, 5]))
  );
}

function recordSection(pass: Pass, origins: OriginCount[]): Html {
  const { total, done, ok, duplicate, empty, skipped, failed, reused, name } = { ...pass, ...countsOf(pass) };
  const all: [string, Colour, number][] = [
    ['answered', 'green', ok - reused],
    ['reused from the ledger', 'teal', reused],
    ['duplicate', 'blue', duplicate],
    ['empty', 'violet', empty],
    ['skipped', 'amber', skipped],
    ['failed', 'red', failed],
    ['to do', 'grey', total - done],
  ];
  const shares = all.filter(([, , records]) => records > 0);
  return section(
    name === null ? 'Records' : `Rows of ${name}`,
    originsText(origins),
    html`<div class="shares">${shares.map(([, colour, records]) => html`<i class="${colour}" style="flex:${records}"></i>`)}</div>
<ul class="legend">${shares.map(([name, colour, records]) => html`<li><i class="${colour}"></i><b>${count(records)}</b> ${name}</li>`)}</ul>`,
  );
}

interface Activity {
  status: JobStatus;
  width: number;
  periods: Period[];
  tallies: Tally[];
  finishes: { second: number; records: number }[];
  reports: CheckpointReport[];
}

function activitySection({ status, width, periods, tallies, finishes, reports }: Activity): Html {
  function spread<Row extends { second: number }>(rows: Row[]): Row[][] {
    const columns = periods.map((): Row[] => []);
    for (const row of rows) columns[columnAt(periods, row.second)]?.push(row);
    return columns;
  }
  const columns = spread(tallies);
  const each = (pick: (tally: Tally) => number): number[] => columns.map((own) => sum(own, pick));
  const calls = (has: (outcome: string) => boolean): number[] =>
    each(({ outcome, calls }) => (has(outcome) ? calls / width : 0));
  const waits = columns.map(
    (own) => sum(own, (tally) => tally.milliseconds) / (sum(own, ({ timed }) => timed) || 1),
  );
  const usages = columns.map((own) => {
    const rate = (pick: (tally: Tally) => number): number => sum(own, pick) / width;
    return {
      input: rate(({ input }) => input),
      cacheWrite: rate(({ cacheWrite }) => cacheWrite),
      cacheRead: rate(({ cacheRead }) => cacheRead),
      output: rate(({ output }) => output),
    };
  });
  const charts: Chart[] = [
    {
      title: 'Records a second',
      height: 160,
      format: rateText,
      stack: [
        {
          name: 'Records',
          colour: 'blue',
          values: spread(finishes).map((own) => sum(own, ({ records }) => records) / width),
        },
      ],
    },
    {
      title: 'Calls a second',
      height: 100,
      format: rateText,
      stack: [
        { name: 'Finished', colour: 'teal', values: calls((outcome) => isFinished(outcome)) },
        {
          name: 'Cut off or declined',
          colour: 'amber',
          values: calls((outcome) => !isFinished(outcome) && !ERRORS.includes(outcome)),
        },
        { name: 'Errors', colour: 'red', values: calls((outcome) => ERRORS.includes(outcome)) },
      ],
    },
    {
      title: 'Mean time for a call',
      height: 60,
      format: (milliseconds) => duration(milliseconds / 1000),
      stack: [{ name: 'Time for a call', colour: 'violet', values: waits }],
    },
    cacheChart('Input tokens a second', usages),
    ...spendCharts(
      each(({ dollars }) => dollars),
      status.budget,
    ),
  ];
  const spansDays = (periods.at(-1)?.start ?? 0) - (periods[0]?.start ?? 0) > 86_400;
  const gaps = periods.flatMap(({ idle }, at) => (idle ? [at, at + 1] : []));
  const lead = [
    `Each column is ${duration(width)}, in UTC, over all revisions.`,
    gaps.length > 0 && ' A shaded one stands for a longer time with no calls.',
    status.mode === 'batch' && ' The calls of a Message Batch are shown at the time that it was collected.',
  ];
  return section(
    'Throughput and spend',
    lead,
    timeline({
      columns: periods.map(({ start, seconds, idle }) =>
        idle ? `No calls for ${duration(seconds)}` : moment(start * 1000),
      ),
      tick: (column) =>
        moment((periods[column]?.start ?? 0) * 1000).slice(
          spansDays ? 5 : 11,
          spansDays || width >= 60 ? 16 : 19,
        ),
      bands: [0, ...gaps],
      charts: charts.filter(({ stack }) => stack.some(({ values }) => values.some((value) => value > 0))),
      lanes: [checkpointLane(reports, ({ time }) => columnAt(periods, Date.parse(time) / 1000))],
    }),
  );
}

async function failureSection(db: Db, { id }: JobStatus, pass: Pass): Promise<Html> {
  const { failed, name } = pass;
  if (failed === 0) return section('Failures by cause', 'No record has failed.');
  const causes = await commonFailures(db, pass, MOST_CAUSES);
  const others = failed - sum(causes, (cause) => cause.count);
  const rows: Content[][] = causes.map((cause) => [count(cause.count), cause.error, cause.first]);
  if (others > 0) rows.push([count(others), html`<span class="faint">other causes</span>`, null]);
  const lead = html`<code>stint window ${id} ${causes[0]?.first}${name && ` --step ${name}`}</code> shows what the model was sent for a record.`;
  return section(
    'Failures by cause',
    pass.brief.agent ? null : lead,
    table(['Records', 'Cause', 'First record'], rows, [0, 2]),
  );
}

function outcomeSection(tallies: Tally[]): Html {
  const rows = [...new Set(tallies.map(({ outcome }) => outcome))]
    .map((outcome) => {
      const own = tallies.filter((tally) => tally.outcome === outcome);
      return { outcome, calls: sum(own, ({ calls }) => calls), dollars: sum(own, ({ dollars }) => dollars) };
    })
    .sort((a, b) => b.calls - a.calls)
    .map(({ outcome, calls, dollars }) => [
      count(calls),
      html`<code>${outcome}</code>`,
      Object.hasOwn(MEANINGS, outcome) && MEANINGS[outcome],
      dollars > 0 ? dollarText(dollars) : '–',
    ]);
  const lead = 'A call that ends in an error is usually tried again, and fails no record.';
  return section('Calls by outcome', lead, table(['Calls', 'Outcome', 'Meaning', 'Spend'], rows, [0, 3]));
}

async function windowSection(db: Db, jobId: string, pass: Pass): Promise<Html | null> {
  const number = await firstAnswered(db, pass.id);
  if (number === null) return null;
  const window = await windowAt(db, jobId, { number, step: pass.name ?? undefined }).catch(
    (error: unknown) => {
      if (codeOf(error) === 'no-window') return null;
      throw error;
    },
  );
  if (window === null) return null;
  const lead = `What the model was sent for record ${number}: about ${counted(window.tokens, 'token')}, less the tags around the data.`;
  const sections = window.sections.map((each) => changeOf(each.origin, undefined, each));
  return section('A window', lead, html`<div class="whole">${changeList(sections)}</div>`);
}
