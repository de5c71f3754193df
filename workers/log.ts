import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf } from '../schema/errors.js';
import { createLogger } from './logger.js';

/** A worker's log, which takes in Temporal's. */
export function startLogging(): Logger {
  const log = createLogger();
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
