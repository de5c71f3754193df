import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { type Logger, pino } from 'pino';
import { messageOf } from '../schema/errors.js';

/** JSON lines on stderr, Temporal's included. Entries carry ids and messages: no record text and no keys. */
export function startLogging(): Logger {
  const log = pino(
    { base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime },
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
