// The process that the supervisor runs. It speaks the protocol in protocol.ts.

import { settingsFrom } from '../core/environment/settings.js';
import { messageOf, StintError, serviceError } from '../core/errors.js';
import { withoutQuery } from '../db/postgres/connection.js';
import type { FromWorker, ToWorker } from './protocol.js';
import { type RunningWorker, startWorker } from './worker.js';

let started: Promise<RunningWorker> | undefined;
let ready: RunningWorker | undefined;

function tell(message: FromWorker, then: () => void = () => {}): void {
  process.send?.(message, undefined, undefined, then);
}

function fail(cause: unknown): void {
  const { kind, code, message, remedy } =
    cause instanceof StintError
      ? cause
      : serviceError(
          'worker-failed',
          `The worker failed: ${messageOf(withoutQuery(cause))}`,
          'Run `stint doctor`.',
        );
  console.error(message);
  if (ready !== undefined) process.exit(1);
  tell({ type: 'fatal', kind, code, message, remedy }, () => process.exit(1));
}

async function handle(message: ToWorker): Promise<void> {
  if (message.type === 'start') {
    started = settingsFrom(process.env).then((settings) =>
      startWorker(settings, message.keys, { seat: message.seat }),
    );
    const worker = await started;
    ready = worker;
    tell({ type: 'ready' });
    setInterval(() => tell({ type: 'beat', busy: worker.isBusy() }), 1000);
    await worker.stopped;
    process.exit(0);
  } else if (message.type === 'key') {
    // If Postgres is away the key is in use all the same, and the next sweep announces it.
    await (await started)?.setKey(message.key).catch(() => {});
    tell({ type: 'key-set', ticket: message.ticket });
  } else {
    (await started)?.recheck();
  }
}

function stop(): void {
  if (ready === undefined) process.exit(0);
  ready.drain();
}

process.on('message', (message: ToWorker) => void handle(message).catch(fail));
process.on('disconnect', stop).on('SIGTERM', stop).on('SIGINT', stop);
if (!process.connected) stop();
