import { tokenFrom } from '../../api/auth.js';
import { MB } from '../../api/limits.js';
import { startServer } from '../../api/server.js';
import { readServerAccess } from '../../client/server/access.js';
import { homeOf } from '../../core/environment/home.js';
import { version } from '../../core/environment/installation.js';
import { messageOf } from '../../core/errors.js';
import { createLogger } from '../../workers/logger.js';
import { EXIT } from '../exit.js';
import { untilStopSignal } from '../interrupt.js';
import { type Flags, printError, result, warn } from '../output.js';
import { keepStackUp, startStack, withServices } from '../services.js';

interface ServeFlags extends Flags {
  port: number;
  listen: string;
  out: string;
  root?: string;
  agents?: string;
  maxUpload: number;
}

export async function serve(flags: ServeFlags): Promise<number> {
  const { env } = process;
  const token = tokenFrom(env.STINT_API_TOKEN);
  const generated = env.STINT_API_TOKEN ? null : token;
  const serverAccess = readServerAccess(flags, homeOf(env));
  const log = createLogger();

  return withServices(async ({ session }) => {
    const maxUpload = Math.floor(flags.maxUpload * MB);
    const server = await startServer(
      { ...serverAccess, session, token, maxUpload, version: version(), log },
      flags,
    );
    const stopped = untilStopSignal();
    // Replace the stack's key only after the server has started, so that a failed command does not disturb running
    // jobs.
    await startStack('replace').catch(async (error: unknown) => {
      await server.close();
      throw error;
    });
    const keeping = keepStackUp((error) =>
      log.warn({ error: messageOf(error) }, 'the embedded stack did not answer'),
    );

    const { url } = server;
    if (!/^http:\/\/(127\.|\[::1\])/.test(url))
      warn('The server speaks plain HTTP. Beyond a private network, put a proxy with TLS in front of it.');
    const lines = [
      `Serving on ${url}, described at ${url}/openapi.json. Ctrl-C stops it.`,
      ...(generated === null ? [] : [`Token, until then: ${generated}`]),
    ];
    result(flags, { url, pid: process.pid, token: generated }, lines.join('\n'));

    const code = await Promise.race([stopped, session.watchVersion()]).then(
      () => EXIT.ok,
      (error: unknown) => printError(error, false),
    );
    clearInterval(keeping);
    await server.close();
    // A submission that was cut off may still be reading. Postgres undoes it when its connection goes.
    return process.exit(code);
  });
}
