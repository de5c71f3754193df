import { show as open } from '../../client/results/show.js';
import type { ShowRequest } from '../../schema/jobs/search.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, result } from '../output.js';
import { withJob } from '../services.js';
import { shownText } from '../view/hits.js';

export function show(
  name: string,
  index: number,
  flags: Flags & Omit<ShowRequest, 'index'>,
): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const shown = await open(session, jobId, { ...flags, index });
    result(flags, shown, shownText(shown));
    if (!flags.json && (shown.previous !== null || shown.next !== null))
      note(colors.dim('\n--around shows more of what surrounds it.'));
    return EXIT.ok;
  });
}
