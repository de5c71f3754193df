import { writeReport } from '../../client/report/file.js';
import { reportPage } from '../../client/report/index.js';
import { usageError } from '../../core/errors.js';
import { EXIT } from '../exit.js';
import { type Flags, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { shortPath } from '../view/text.js';

export function report(name: string, flags: Flags & { out?: string; step?: string }): Promise<number> {
  if (flags.out === '-' && flags.json)
    throw usageError(
      'bad-usage',
      '--json keeps stdout for JSON, so the page cannot go there.',
      'Name a file with --out.',
    );
  return withJob(name, 'offer', async ({ session }, jobId) => {
    if (flags.out === '-') process.stdout.write(await reportPage(session, jobId, flags.step));
    else {
      const written = await writeReport(session, jobId, flags);
      for (const warning of written.warnings) warn(warning);
      result(flags, written, `Wrote ${shortPath(written.file)}`);
    }
    return EXIT.ok;
  });
}
