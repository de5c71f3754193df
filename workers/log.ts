import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import type { Logger } from 'pino';
import { messageOf } from '../core/errors.js';
import { createLogger } from './logger.js';

/** A worker's log, which takes in Temporal's. */
export function startLogging(): Logger {
  const log = createLogger();
  Runtime.install({
    // The process decides when to shut down, so that it can drain first.
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta = {} }) => {
      // As is meant: a host's queue has only activities.
      if (message.startsWith('No workflows registered')) return;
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
