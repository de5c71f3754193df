import { type Logger, pino } from 'pino';
import { usageError } from '../core/errors.js';

const LEVELS = ['debug', 'info', 'warn', 'error'];

function levelIn(env: NodeJS.ProcessEnv): string {
  const level = env.STINT_LOG_LEVEL || 'info';
  if (LEVELS.includes(level)) return level;
  throw usageError(
    'bad-setting',
    `STINT_LOG_LEVEL is "${level}".`,
    `Set it to one of: ${LEVELS.join(', ')}.`,
  );
}

/** JSON lines on stderr. Entries carry ids and messages: no record text and no keys. */
export function createLogger(): Logger {
  return pino(
    {
      level: levelIn(process.env),
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    pino.destination({ dest: 2, sync: true }),
  );
}
