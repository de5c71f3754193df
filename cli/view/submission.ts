import prettyMilliseconds from 'pretty-ms';
import type { Submission } from '../../client/batch/submit.js';
import type { Quote } from '../../client/jobs/submit.js';
import { flagOf } from '../../core/jobs/limits.js';
import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import { dollarText } from '../../core/text/money.js';
import { SUGGESTED_PACK } from '../../schema/batch/summaries.js';
import { plain } from '../output.js';
import { count, counted, quoted, shortPath } from './text.js';

/** What differs from the last revision, and what need not be bought. Empty if there is nothing to say. */
export function changesText({ jobId, outcome, revision, changes, counts }: Submission): string {
  const answered = counts.ok + counts.duplicate;
  const reused =
    answered > 0 && outcome !== 'attached' ? `${counted(answered, 'record')} answered from the ledger` : '';
  if (changes === null) return reused && `${reused}.`;
  const { added, changed, removed } = changes;
  const differences = `${count(added)} added, ${count(changed)} changed, ${count(removed)} removed`;
  return `Revision ${revision} of job ${jobId}: ${[differences, reused].filter(Boolean).join('; ')}.`;
}

/** Empty if the command gave every option that is in force. */
export function rememberedText({ remembered }: Submission): string {
  const flags = Object.entries(remembered).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? flagOf(name) : flagOf(`no-${name}`);
    const values =
      name === 'rules'
        ? (value as string[])
        : [name === 'labels' && Array.isArray(value) ? String(value) : asText(value)];
    return values.map((each) => `${flagOf(name)} ${quoted(clip(oneLine(each), 60))}`);
  });
  return flags.length === 0 ? '' : `Remembered from the last run (--reset forgets them): ${flags.join(' ')}`;
}

export function estimateText({ estimate, model, budget, isDefaultBudget }: Quote): string {
  const { calls, inputTokens, outputTokens, seconds } = estimate;
  if (calls === 0) return 'Estimate: no tokens, no cost and no time, since every record has its answer.';
  const tokens = `${count(inputTokens)} tokens in and ${count(outputTokens)} out`;
  const cost = estimate.dollars === null ? 'cost unknown' : dollarText(estimate.dollars);
  const time =
    seconds === null
      ? 'at batch prices, up to 24 hours a shipment'
      : `about ${prettyMilliseconds(seconds * 1000, { unitCount: 2 })}`;
  const change = isDefaultBudget ? '; --budget changes that' : '';
  const cap = budget === null ? '' : ` The job pauses at its budget of ${dollarText(budget)}${change}.`;
  return `Estimate: ${counted(calls, 'call')} to ${plain(model)}, ${tokens}, ${cost}, ${time}.${cap}${cheaperText(estimate)}${estimate.unknown ? `\n${estimate.unknown}` : ''}`;
}

function cheaperText({ cheaper }: Quote['estimate']): string {
  const ways = [
    cheaper?.batch !== undefined &&
      `${dollarText(cheaper.batch)} with --mode batch, which takes up to 24 hours`,
    cheaper?.pack !== undefined &&
      `${dollarText(cheaper.pack)} with --pack ${SUGGESTED_PACK}, which puts several records in a call`,
  ].filter(Boolean);
  return ways.length === 0 ? '' : `\nIt would cost ${ways.join(', or ')}.`;
}

export function announcement({ jobId, outcome }: Submission, out: string): string {
  if (outcome === 'attached') return `Attached to job ${jobId}: the input and the brief have not changed.`;
  return `Started job ${jobId}, writing to ${shortPath(out)}.`;
}
