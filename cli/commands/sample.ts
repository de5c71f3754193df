import { isDeepStrictEqual } from 'node:util';
import { sampleAnswers, sampleOf } from '../../client/batch/sample.js';
import { labelCounts } from '../../client/jobs/watch.js';
import { marksText } from '../../core/answers/origins.js';
import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import type { SampleRow } from '../../schema/batch/summaries.js';
import { exitCodeOf } from '../exit.js';
import { showProgress } from '../follow.js';
import { colors, type Flags, note, result } from '../output.js';
import type { Context } from '../services.js';
import { labelsJson, labelsText, reasonText } from '../view/status.js';
import { columns, counted, indent } from '../view/text.js';

/** Follows a sample to its end and shows its answers. Returns the exit code. */
export async function followSample(context: Context, jobId: string, flags: Flags): Promise<number> {
  const { status } = await showProgress(context, jobId, { since: 0, pauses: true });
  const steps = await sampleAnswers(context.session, jobId);
  const labels = await labelCounts(context.session, jobId);
  const text = steps.flatMap(({ step, records }) => [
    ...(step === null ? [] : [colors.bold(`Step ${step}: ${counted(records.length, 'row')}`)]),
    ...records.filter((row) => row.status !== 'skipped').map(rowText),
    ...labels.filter((each) => each.step === step).map(({ counts }) => `Labels: ${labelsText(counts)}`),
  ]);

  result(flags, { ...status, ...labelsJson(status, labels), ...sampleOf(steps) }, text.join('\n\n'));
  if (status.reason !== null) note(reasonText(status));
  note(
    `\nSample ${jobId} answered ${counted(status.done - status.failed, 'record')} and published nothing. The full run reuses these answers, and \`stint eval ${jobId}\` scores them.`,
  );
  return exitCodeOf(status);
}

function rowText({ index, id, text, status, output, error, previous, previousCorrected }: SampleRow): string {
  const unanswered = status === 'failed' ? colors.red(`failed: ${oneLine(error ?? '')}`) : '(not asked yet)';
  const before = isDeepStrictEqual(previous, output) ? colors.dim('(the same)') : oneLine(asText(previous));
  const rows = [
    ['Record', colors.dim(clip(oneLine(text.slice(0, 2000)), 200))],
    ['Answer', output === null ? unanswered : oneLine(asText(output))],
    ...(previous === null
      ? []
      : [['Before', before + marksText({ corrected: previousCorrected || undefined })]]),
  ];
  return `${colors.bold(oneLine(`[${index}] ${id ?? ''}`))}\n${indent(columns(rows))}`;
}
