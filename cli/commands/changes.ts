import * as client from '../../client/agent/workspace.js';
import { verify } from '../../client/jobs/control.js';
import { requireKindOf } from '../../client/jobs/find.js';
import { status } from '../../client/jobs/watch.js';
import { hasWorkspace } from '../../core/jobs/kinds.js';
import type { Rewrite } from '../../schema/agent/status.js';
import { EXIT } from '../exit.js';
import { printStatus } from '../follow.js';
import { type Flags, note, plain, print, result } from '../output.js';
import { type Context, waitFor, withJob } from '../services.js';
import { reportText } from '../view/report.js';
import { jobName } from '../view/status.js';
import { columns } from '../view/text.js';

type ChangesFlags = Flags & { from?: number; to?: number; stat?: boolean; log?: boolean };

const AUTHORS = { agent: '', person: '(by a person)', both: '(also by a person)' };

export function changes(name: string, flags: ChangesFlags): Promise<number> {
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const found = await client.changes(session, jobId, flags);
    const { files, turns, patch } = found;
    if (flags.json) result(flags, found, '');
    else if (flags.log && turns.length > 0)
      print(
        plain(
          columns(
            turns.flatMap(({ turn, calls }) => calls.map((call, at) => [at === 0 ? `${turn}` : '', call])),
            [0],
          ),
        ),
      );
    else if (files.length === 0) note('No file has changed.');
    else if (flags.stat || flags.log)
      print(plain(columns(files.map(({ kind, path, by }) => [kind, path, AUTHORS[by]]))));
    // A patch that goes to a file or a pipe must keep its bytes.
    else process.stdout.write(process.stdout.isTTY ? patch.split('\t').map(plain).join('\t') : patch);
    return EXIT.ok;
  });
}

export function revert(name: string, flags: Flags & { to?: number }): Promise<number> {
  return withJob(name, 'offer', async (context, jobId) => {
    await requireKindOf(context.session, jobId, hasWorkspace);
    const report = await verify(context.session, jobId);
    if (report.ok) {
      const asked: Rewrite = { kind: 'revert', turn: flags.to ?? 0 };
      await client.rewrite(context.session, jobId, asked);
      return followRewrite(context, jobId, asked, flags);
    }
    result(flags, report, reportText(report));
    const job = jobName(await status(context.session, jobId));
    note(
      `Nothing was reverted, since it would overwrite changes that the agent did not make. To revert those too, first run: stint repair ${job} --accept`,
    );
    return EXIT.halted;
  });
}

export async function followRewrite(
  context: Context,
  jobId: string,
  asked: Rewrite,
  flags: Flags,
): Promise<number> {
  const { session } = context;
  if (await waitFor(async () => (await client.rewritten(session, jobId)) !== null)) {
    const undone = (await client.rewritten(session, jobId))?.undone;
    const turn = asked.kind === 'revert' ? `turn ${asked.turn}` : "the agent's last turn";
    if (asked.kind === 'accept')
      note('Accepted the changes. The next stint starts from the workspace as it is.');
    else
      note(plain(`The workspace is as it was after ${turn}. What was undone is kept as a patch: ${undone}`));
    await verify(session, jobId);
  } else {
    note('It is waiting for the step under way, and will then be done.');
  }
  const after = await status(session, jobId);
  await printStatus(context, after, flags);
  return after.state === 'halted' ? EXIT.halted : EXIT.ok;
}
