import { usageError } from '../../core/errors.js';
import { startDashboard } from '../../workers/dashboard.js';
import { findStack } from '../../workers/stack/index.js';
import { EXIT } from '../exit.js';
import { untilStopSignal } from '../interrupt.js';
import { type Flags, result } from '../output.js';
import { keepStackUp, withServices } from '../services.js';

export function dashboard(flags: Flags & { listen: string; port: number }): Promise<number> {
  return withServices(async ({ session: { ledger, settings }, attention }) => {
    if (attention === null)
      throw usageError(
        'no-ui',
        'The address of the Temporal UI is not set.',
        'Set STINT_TEMPORAL_UI to its address.',
      );
    const findUi = async (): Promise<string | null> => (await findStack(process.env))?.ui ?? null;
    const { link, close } = await startDashboard({
      ...flags,
      ledger,
      namespace: settings.namespace,
      host: settings.host,
      findUi,
    });
    const keeping = keepStackUp(() => {});
    result(
      flags,
      { link, pid: process.pid },
      `Open ${link}\nThe link holds a password, with which anyone can control your jobs. Ctrl-C ends it.`,
    );
    await untilStopSignal();
    clearInterval(keeping);
    close();
    return EXIT.ok;
  });
}
