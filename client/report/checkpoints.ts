import { count, moment } from '../../core/text/counts.js';
import type { CheckpointReport } from '../../schema/jobs/status.js';
import type { Lane } from './chart.js';
import { type Html, html } from './html.js';
import { section, table } from './parts.js';

/** Applies separately to passed and to failed checkpoints. */
const MOST_LISTED = 50;
const MOST_DISCREPANCIES = 10;

/** One that failed is drawn last, so that no other hides it. */
export function checkpointLane(
  reports: CheckpointReport[],
  columnOf: (report: CheckpointReport) => number,
): Lane {
  const marks = reports.map((report): Lane['marks'][number] => ({
    column: columnOf(report),
    colour: report.ok ? 'green' : 'red',
    text: `Checkpoint (${report.trigger}) ${report.ok ? 'passed' : 'halted the job'}`,
  }));
  const distinct = [...new Map(marks.map((mark) => [`${mark.column} ${mark.text}`, mark])).values()];
  return { title: 'Checkpoints', marks: distinct.toSorted((a, b) => a.colour.localeCompare(b.colour)) };
}

export function checkpointSection(reports: CheckpointReport[]): Html | null {
  if (reports.length === 0) return null;
  const [passed, failed] = [reports.filter(({ ok }) => ok), reports.filter(({ ok }) => !ok)];
  const listed = [...passed.slice(-MOST_LISTED), ...failed.slice(-MOST_LISTED)].sort((a, b) => b.id - a.id);
  const lead = [
    `A checkpoint compares the ledger with the disk. Of ${count(reports.length)} on record, `,
    `${failed.length === 0 ? 'none' : count(failed.length)} found a discrepancy.`,
    listed.length < reports.length && ` The latest ${count(listed.length)} are listed.`,
  ];
  const rows = listed.map(({ time, trigger, ok, verdict, discrepancies }) => [
    html`<time>${moment(time)}</time>`,
    trigger,
    html`<span class="${ok ? 'good' : 'bad'}">${ok ? '✓' : '✗'}</span> ${verdict}${discrepancies
      .slice(0, MOST_DISCREPANCIES)
      .map(
        ({ file, record, problem, claimed, found }) =>
          html`<pre>${file}${record !== null && `, record ${record}`}: ${problem}\n  claimed: ${claimed}\n  found:   ${found}</pre>`,
      )}`,
  ]);
  return section('Checkpoints', lead, table(['Time (UTC)', 'Trigger', 'Result'], rows));
}
