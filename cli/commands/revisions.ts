import { listRevisions } from '../../client/export/revisions.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, plain, result } from '../output.js';
import { withJob } from '../services.js';
import { columns, count } from '../view/text.js';

const HEADER = ['Revision', 'Made (UTC)', 'Model', 'Done', 'Total', 'Failed', 'Added', 'Changed', 'Removed'];

export function revisions(name: string, flags: Flags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const all = await listRevisions(session, jobId);
    const rows = all.map(({ number, createdAt, model, done, total, failed, changes }) => [
      String(number),
      createdAt.slice(0, 16).replace('T', ' '),
      plain(model),
      ...[done, total, failed].map(count),
      ...(changes === null ? [] : [changes.added, changes.changed, changes.removed].map(count)),
    ]);
    result(flags, all, columns([HEADER.map(colors.dim), ...rows], [0, 3, 4, 5, 6, 7, 8]));
    return EXIT.ok;
  });
}
