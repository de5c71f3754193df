import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { dollarText } from '../../core/text/money.js';
import type { Comparison, Evaluation, Example, Score } from '../../schema/batch/evaluation.js';
import type { Json } from '../../schema/json.js';
import { colors, plain } from '../output.js';
import { columns, count, counted, indent } from './text.js';

const MOST_DIFFERENCES = 20;

function share(value: number | null): string {
  return value === null ? '–' : `${(100 * value).toFixed(1)}%`;
}

function cell(value: Json | undefined): string {
  return value === null ? '(failed)' : plain(clip(oneLine(asText(value)), 40));
}

function exampleText({ index, id, text }: Example): string {
  return plain(`[${index}]${id === null ? '' : ` ${oneLine(id)}`} ${clip(text, 90)}`);
}

function table(headings: string[], rows: string[][], right: number[]): string {
  return indent(columns([headings.map(colors.dim), ...rows], right));
}

function scoreText(
  title: string,
  { total, correct, accuracy, interval, labels, confusions }: Score,
): string[] {
  const rows = labels.map((each) => [
    cell(each.label),
    count(each.support),
    share(each.precision),
    share(each.recall),
  ]);
  const confused = confusions.flatMap(({ truth, answer, count: times, examples }) => [
    `${count(times)} × ${cell(truth)} was answered ${cell(answer)}`,
    ...examples.map((example) => `    ${colors.dim(exampleText(example))}`),
  ]);
  return [
    `${colors.bold(`${title} ${share(accuracy)}`)}: ${count(correct)} of ${count(total)} (95% interval ${interval?.map(share).join(' to ')})`,
    ...(rows.length === 0 ? [] : [table(['Label', 'Rows', 'Precision', 'Recall'], rows, [1, 2, 3])]),
    ...(confused.length === 0 ? [] : [`Commonest confusions\n${indent(confused.join('\n'))}`]),
  ];
}

function comparisonText({
  shared,
  agreed,
  agreement,
  better,
  worse,
  p,
  own,
  other,
  differences,
}: Comparison): string[] {
  const sides = [own, other].map(({ job, revision, model, accuracy, dollars }) => [
    job,
    String(revision),
    plain(model),
    share(accuracy),
    dollars === null ? 'unknown' : dollarText(dollars),
  ]);
  const verdict =
    p !== null && p < 0.05
      ? `the first is ${Number(better) > Number(worse) ? 'better' : 'worse'}`
      : 'chance could explain that';
  const rows = differences
    .slice(0, MOST_DIFFERENCES)
    .map((each) => [cell(each.answer), cell(each.other), cell(each.truth), colors.dim(exampleText(each))]);
  return [
    `${colors.bold(`Agreement ${share(agreement)}`)}: ${count(agreed)} of ${counted(shared, 'shared row')}\n${table(['Job', 'Revision', 'Model', 'Accuracy', 'Cost'], sides, [1, 3, 4])}`,
    ...(p === null
      ? []
      : [
          `${count(better ?? 0)} better and ${count(worse ?? 0)} worse: ${verdict} (p ${p < 0.001 ? '< 0.001' : `= ${p.toFixed(3)}`}, exact paired test).`,
        ]),
    ...(rows.length === 0
      ? []
      : [
          `Differences${shared - agreed > rows.length ? ` (the first ${rows.length}; --json has more)` : ''}\n${table(['This', 'Other', p === null ? '' : 'Truth', 'Row'], rows, [])}`,
        ]),
  ];
}

export function evaluationText(found: Evaluation): string {
  const { total, failed, fields, against } = found;
  return [
    ...(total === 0 ? [] : scoreText('Accuracy', found)),
    ...(failed === 0 ? [] : [`Failed, and so counted as wrong: ${counted(failed, 'row')}.`]),
    ...(fields.length < 2 ? [] : fields.flatMap((each) => scoreText(plain(each.field), each))),
    ...(against === null ? [] : comparisonText(against)),
  ].join('\n\n');
}
