import { spendText } from '../../core/jobs/progress.js';
import { resultOf } from '../../core/probe/result.js';
import { count, counted, percent } from '../../core/text/counts.js';
import { latestRevision } from '../../db/batch/passes.js';
import { readTrials } from '../../db/batch/probes.js';
import { commonFailures } from '../../db/batch/results.js';
import type { Db } from '../../db/postgres/query.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import type { Tried } from '../../schema/probe/result.js';
import {
  absenceOf,
  caveatsOf,
  colourOf,
  type HeatMap,
  heatMaps,
  intervalText,
  type Square,
  verdictOf,
} from '../probe/findings.js';
import { type Content, type Html, html } from './html.js';
import { figures, section, table } from './parts.js';

const MOST_MISSES = 200;
const MOST_REPLY = 300;

const STYLE = html`<style>
.maps { display: flex; flex-wrap: wrap; gap: 20px 32px }
.map { max-width: 100%; overflow-x: auto }
.map table { width: auto; border-collapse: separate; border-spacing: 3px }
.map caption { text-align: left }
.map th, .map td { position: static; padding: 6px 10px; border: 0; text-align: center; vertical-align: middle; white-space: nowrap }
.map th[scope=row] { padding-left: 0; text-align: right; color: var(--text) }
.map td { min-width: 76px; border-radius: 6px; background: color-mix(in srgb, var(--colour) 24%, transparent) }
.map small { display: block; font-size: 11px; font-weight: 400 }
.range { height: 4px; margin: 3px 0; background: var(--shade) }
.range div { height: 100%; background: var(--ink); opacity: .6 }
</style>`;

export async function probeReport(db: Db, status: JobStatus): Promise<Content> {
  const pass = (await latestRevision(db, status.id)).records;
  const { id, brief } = pass;
  if (brief.probe === undefined) throw new Error(`Probe ${status.id} has no plan.`);
  const trials = await readTrials(db, id);
  const result = resultOf(brief.probe, trials);
  const { safeLength, baseline, seed } = result;
  const [headline, why] = verdictOf(result);
  // The map that decides the safe length comes first here, as it comes last in a terminal.
  const maps = heatMaps(result).sort((a, b) => Number(b.name === 'reading') - Number(a.name === 'reading'));
  const failures = await commonFailures(db, pass);
  const filler = brief.probe.filler === null ? 'generated filler' : 'your documents';
  return [
    STYLE,
    figures([
      safeLength === null
        ? { label: 'Safe length', value: '–' }
        : { label: 'Safe length', value: count(safeLength), note: 'tokens' },
      {
        label: 'At the shortest length',
        value: percent(baseline.correct, baseline.trials),
        note: `${baseline.correct} of ${counted(baseline.trials, 'reading trial')}`,
      },
      {
        label: 'Trials',
        value: count(status.done),
        note: `of ${count(status.total)}; seed ${seed}, ${filler}`,
      },
      { label: 'Spent', value: spendText(status), note: counted(status.spend.calls, 'call') },
    ]),
    section(
      headline,
      why,
      caveatsOf(result).map((caveat) => html`<p>${caveat}</p>`),
    ),
    section(
      'Scores by length and depth',
      'Each square shows the correct trials out of those graded, and the 95% interval as a bar from 0 to 100%.',
      html`<div class="maps">${maps.map(mapOf)}</div>`,
    ),
    misses(trials),
    failures.length > 0 &&
      section(
        'Failed calls',
        null,
        table(
          ['Trials', 'Cause'],
          failures.map((cause) => [count(cause.count), cause.error]),
          [0],
        ),
      ),
  ];
}

function mapOf({ name, title, depths, rows }: HeatMap): Html {
  const headings = depths.map(
    (depth) => html`<th scope="col">${depth === null ? 'no depth' : `depth ${depth}%`}</th>`,
  );
  const lines = rows.map(({ length, inputTokens, squares }) => {
    const measured = inputTokens !== null && html`<small class="faint">${count(inputTokens)} counted</small>`;
    return html`<tr><th scope="row">${count(length)}${measured}</th>${squares.map(squareOf)}</tr>`;
  });
  return html`<div class="map"><table><caption><b>${name}</b>: ${title}</caption><tr><th scope="col">tokens</th>${headings}</tr>${lines}</table></div>`;
}

function squareOf(square: Square): Html {
  const absence = absenceOf(square);
  if (absence !== null) return html`<td class="grey">${absence}</td>`;
  const [low, high] = square.interval;
  const range = html`<div class="range"><div style="margin-left: ${percent(low)}; width: ${percent(high - low)}"></div></div>`;
  return html`<td class="${colourOf(square)}"><b>${square.correct}/${square.trials}</b>${range}<small>${intervalText(square)}</small></td>`;
}

/** Lists the wrong answers, so that a reader can check the grading. */
function misses(trials: Tried[]): Content {
  const rows = trials.flatMap(({ task, length, depth, outcome }, index) => {
    if (typeof outcome === 'string' || outcome.verdict === 'correct' || outcome.verdict === 'too-long')
      return [];
    const { expected, reply } = outcome;
    const shown = reply.length > MOST_REPLY ? `${reply.slice(0, MOST_REPLY)}…` : reply || '(blank)';
    return [[index, task, count(length), depth === null ? '' : `${depth}%`, expected, shown]];
  });
  const extent = rows.length > MOST_MISSES && `The first ${MOST_MISSES} of ${count(rows.length)}. `;
  return (
    rows.length > 0 &&
    section(
      'Wrong answers',
      [extent, html`<code>stint window</code> prints the request of a record.`],
      table(
        ['Record', 'Task', 'Tokens', 'Depth', 'Expected', 'Reply'],
        rows.slice(0, MOST_MISSES),
        [0, 2, 3],
      ),
    )
  );
}
