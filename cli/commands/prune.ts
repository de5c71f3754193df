import { pruneJob } from '../../client/jobs/prune.js';
import { sum } from '../../core/text/counts.js';
import type { Pruned, PruneOptions, StoredBytes } from '../../schema/batch/summaries.js';
import { EXIT } from '../exit.js';
import { type Flags, result } from '../output.js';
import { withJob } from '../services.js';
import { confirmRemoval } from '../terminal.js';
import { bytesText, columns, counted } from '../view/text.js';

export function prune(name: string, flags: Flags & PruneOptions & { yes?: boolean }): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const isPlan = flags.estimate || !flags.yes;
    const first = await pruneJob(session, jobId, { ...flags, estimate: isPlan });
    const text = prunedText(first, isPlan ? 'would remove' : 'removed');
    if (flags.estimate || flags.yes || first.revisions + first.windows === 0) result(flags, first, text);
    else {
      await confirmRemoval(text, 'Prune it?');
      const pruned = await pruneJob(session, jobId, flags);
      result(flags, pruned, prunedText(pruned, 'removed'));
    }
    return EXIT.ok;
  });
}

function prunedText({ job, revisions, windows, before, after }: Pruned, verb: string): string {
  const row = (label: string, bytes: StoredBytes): string[] => {
    const parts = [bytes.records, bytes.text, bytes.calls, bytes.answers];
    return [label, ...[...parts, sum(parts, Number)].map(bytesText)];
  };
  const table = [
    ['', 'Records', 'Text', 'Calls', 'Answers', 'Total'],
    row('Before', before),
    row('After', after),
  ];
  return [
    `Pruning job ${job} ${verb} ${counted(revisions, 'revision')} and ${counted(windows, 'window')}, and no answer.`,
    columns(table, [1, 2, 3, 4, 5]),
  ].join('\n');
}
