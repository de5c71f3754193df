import { agentLimitsOf } from '../../core/agent/limits.js';
import { count, counted, percent, sum } from '../../core/text/counts.js';
import { dollarText } from '../../core/text/money.js';
import { type PastToolCall, toolCallsOfJob } from '../../db/agent/history.js';
import { checkpointsAfter } from '../../db/jobs/checkpoints.js';
import { getJob } from '../../db/jobs/jobs.js';
import { type Db, only } from '../../db/postgres/query.js';
import type { Usage } from '../../schema/calls/prices.js';
import type { CheckpointReport, JobStatus } from '../../schema/jobs/status.js';
import { tokensIn } from '../windows/sections.js';
import { type TurnWindow, turnWindows } from '../windows/walk.js';
import { LAYERS } from './changes.js';
import { type Chart, type Lane, timeline } from './chart.js';
import { checkpointLane, checkpointSection } from './checkpoints.js';
import { type Content, type Html, html } from './html.js';
import type { ReportExtras } from './parts.js';
import { duration, type Figure, figures, section, table, whole } from './parts.js';
import { repeatsOf, repetitionLane, repetitionSection } from './repetition.js';
import { cacheChart, inputOf, spendCharts, spendFigures } from './spend.js';
import { turnLink, turnSection, turnTemplate } from './turns.js';

/** What the report keeps of a turn once its window has been let go. */
interface Turn {
  number: number;
  stint: number;
  /** Tokens, for each of `LAYERS`. */
  layers: number[];
  usage: Usage;
  dollars: number;
  template: Html;
}

export async function agentReport(db: Db, status: JobStatus, { diff }: ReportExtras): Promise<Content> {
  const { windowTokens } = agentLimitsOf((await getJob(db, status.id)).options);
  const toolCalls = await toolCallsOfJob(db, status.id);
  const reports = await checkpointsAfter(db, status.id, 0);
  const turns = await readTurns(db, status.id, toolCalls);
  const repeats = repeatsOf(toolCalls);
  const headline = figures(headlineOf(status, turns, windowTokens));
  if (turns.length === 0)
    return [headline, section('Windows', 'The agent has taken no turn yet.'), checkpointSection(reports)];

  const charts = timeline({
    columns: turns.map(({ number, stint }) => `Turn ${count(number)}, stint ${count(stint)}`),
    tick: (column) => count(column + 1),
    from: 1,
    bands: stintsOf(turns).map(([first]) => first.number - 1),
    charts: [
      windowChart(turns, windowTokens),
      cacheChart(
        'Cache hits, in tokens',
        turns.map(({ usage }) => usage),
      ),
      ...spendCharts(
        turns.map(({ dollars }) => dollars),
        status.budget,
      ),
    ],
    lanes: lanesOf(toolCalls, repeats, reports),
  });
  const lead =
    'Each column is a turn, and each band a stint. Its height is what the endpoint counted, divided among the layers by their bytes.';
  return [
    headline,
    diff,
    section('Windows', lead, charts),
    turnSection(
      status.id,
      turns.map(({ template }) => template),
    ),
    stintSection(turns),
    repetitionSection(repeats),
    checkpointSection(reports),
  ];
}

async function readTurns(db: Db, jobId: string, toolCalls: PastToolCall[]): Promise<Turn[]> {
  const turns: Turn[] = [];
  let before: TurnWindow | undefined;
  for await (const window of turnWindows(db, jobId)) {
    const { turn: number, stint, sections, calls } = window;
    const { usage } = only(calls.slice(-1));
    // Some compatible servers count nothing, and the estimates then stand.
    const scale = inputOf(usage) / tokensIn(sections) || 1;
    turns.push({
      number,
      stint,
      layers: LAYERS.map(
        ({ origins }) => scale * tokensIn(sections.filter(({ origin }) => origins.includes(origin))),
      ),
      usage,
      dollars: sum(calls, ({ dollars }) => dollars ?? 0),
      template: turnTemplate(
        window,
        before,
        toolCalls.filter(({ turn }) => turn === number),
      ),
    });
    before = window;
  }
  return turns;
}

function largestOf(turns: Turn[]): number {
  return Math.round(turns.reduce((most, { layers }) => Math.max(most, sum(layers, Number)), 0));
}

function headlineOf(status: JobStatus, turns: Turn[], windowTokens: number): Figure[] {
  const { stints = 0, minutes = 0, checks = [] } = status.agent ?? {};
  const failing = checks.filter(({ passed }) => !passed).map(({ name }) => name);
  return [
    {
      label: 'Turns',
      value: count(turns.length),
      note: `${counted(stints, 'stint')}, ${duration(Math.ceil(minutes * 60))}`,
    },
    {
      label: 'Largest window',
      value: count(largestOf(turns)),
      note: `of ${count(windowTokens)} tokens allowed`,
    },
    ...spendFigures(status),
    checks.length === 0
      ? { label: 'Checks passing', value: '–', note: 'none has run' }
      : {
          label: 'Checks passing',
          value: `${checks.length - failing.length} of ${checks.length}`,
          note: failing.length === 0 ? 'as last run' : `failing: ${failing.join(', ').slice(0, 120)}`,
          tone: failing.length === 0 ? 'good' : 'bad',
        },
  ];
}

function windowChart(turns: Turn[], windowTokens: number): Chart {
  return {
    title: 'Window size, in tokens',
    height: 240,
    format: whole,
    stack: LAYERS.map(({ name, colour }, at) => ({
      name,
      colour,
      values: turns.map(({ layers }) => layers[at] ?? 0),
    })),
    limit: { name: 'Limit', value: windowTokens },
  };
}

function lanesOf(toolCalls: PastToolCall[], repeats: PastToolCall[][], reports: CheckpointReport[]): Lane[] {
  const failures = toolCalls
    .filter(({ failed }) => failed)
    .map(({ turn, tried }): Lane['marks'][number] => ({
      column: turn - 1,
      colour: 'red',
      text: `Failed: ${tried.slice(0, 80)}`,
    }));
  return [
    { title: 'Failed tools', marks: failures },
    repetitionLane(repeats),
    checkpointLane(reports, ({ turn = 0 }) => Math.max(0, turn - 1)),
  ];
}

function stintsOf(turns: Turn[]): [Turn, ...Turn[]][] {
  const stints: [Turn, ...Turn[]][] = [];
  for (const turn of turns) {
    const last = stints.at(-1);
    if (last?.[0].stint === turn.stint) last.push(turn);
    else stints.push([turn]);
  }
  return stints;
}

function stintSection(turns: Turn[]): Html {
  const rows = stintsOf(turns).map((own) => {
    const [{ stint, number }] = own;
    const dollars = sum(own, (turn) => turn.dollars);
    return [
      count(stint),
      html`${turnLink(number)}${own.length > 1 && html`–${turnLink(number + own.length - 1)}`}`,
      count(largestOf(own.slice(0, 1))),
      count(largestOf(own)),
      percent(
        sum(own, ({ usage }) => usage.cacheRead),
        sum(own, ({ usage }) => inputOf(usage)),
      ),
      dollars > 0 ? dollarText(dollars) : '–',
    ];
  });
  const headings = ['Stint', 'Turns', 'First window', 'Largest window', 'From cache', 'Spend'];
  return section(
    'Stints',
    'Each starts from the ledger, with none of the transcript before it.',
    table(headings, rows, [0, 2, 3, 4, 5]),
  );
}
