import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { type Logger, pino } from 'pino';
import { messageOf, usageError } from '../schema/errors.js';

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

/** JSON lines on stderr, Temporal's included. Entries carry ids and messages: no record text and no keys. */
export function startLogging(): Logger {
  const log = pino(
    {
      level: levelIn(process.env),
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    pino.destination({ dest: 2, sync: true }),
  );
  Runtime.install({
    // The process decides when to shut down, so that it can drain first.
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta = {} }) => {
      const { workflowId, activityType, error } = meta;
      log[level === 'ERROR' ? 'error' : 'warn'](
        { workflowId, activityType, error: error && messageOf(error) },
        message,
      );
    }),
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
    },
  });
  return log;
}
