import { readLabels } from '../../client/jobs/job-file.js';
import { stepLabels } from '../../client/results/labels.js';
import { why as lineageOf } from '../../client/results/why.js';
import { labelsFileText } from '../../core/steps/labels.js';
import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, plain, result } from '../output.js';
import { withJob } from '../services.js';
import { columns, count, counted, indent } from '../view/text.js';

const MOST_RECORDS = 30;

export function why(
  name: string,
  index: number,
  flags: Flags & { step?: string; revision?: number },
): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const lineage = await lineageOf(session, jobId, { ...flags, index });
    const { step, status, output, steps, records } = lineage;
    const shown = records
      .toSorted((a, b) => Number(b.cited ?? 0) - Number(a.cited ?? 0))
      .slice(0, MOST_RECORDS);
    const rows = shown.map((record) =>
      [
        String(record.index),
        ...[record.id ?? '', record.source].map(oneLine),
        record.cited ? 'cited' : '',
        clip(record.text, 100),
      ].map(plain),
    );
    const text = [
      `${colors.bold(`${step ?? 'Record'} ${index}`)}: ${plain(output === null ? status : asText(output))}`,
      ...steps.map(
        ({ step: name, indexes }) =>
          `from ${indexes.length === 1 ? `row ${indexes[0]}` : counted(indexes.length, 'row')} of ${name}`,
      ),
      `from ${counted(records.length, 'record')}:`,
      indent(columns(rows, [0])),
      ...(records.length > shown.length
        ? [`  and ${count(records.length - shown.length)} more; --json lists them all`]
        : []),
    ];
    result(flags, lineage, text.join('\n'));
    return EXIT.ok;
  });
}

/** What it prints is a labels file, with the counts as comments. */
export function labels(name: string, flags: Flags & { step?: string; set?: string }): Promise<number> {
  const replacement = flags.set === undefined ? undefined : readLabels(flags.set);
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const found = await stepLabels(session, jobId, { step: flags.step, replacement });
    const text = found.labels.map(
      ({ label, description, count: rows }) =>
        `# ${counted(rows, 'row')}\n${labelsFileText({ [label]: description })}`,
    );
    result(flags, found, plain(text.join('').trimEnd()));
    if (found.isPending)
      note('The rows still have the earlier labels. Run the job again to label them with these.');
    return EXIT.ok;
  });
}
