import { hasFailures } from '../core/jobs/state.js';
import type { JobStatus } from '../schema/jobs/status.js';

export const EXIT = { ok: 0, service: 1, usage: 2, halted: 3, failures: 4, needsPerson: 5 } as const;

export function exitCodeOf(status: JobStatus): number {
  switch (status.state) {
    case 'running':
      return EXIT.ok;
    case 'complete':
      return hasFailures(status) ? EXIT.failures : EXIT.ok;
    case 'failed':
      return EXIT.failures;
    case 'halted':
      return EXIT.halted;
    case 'waiting':
      return status.reason?.code === 'missing-key' ? EXIT.needsPerson : EXIT.ok;
    case 'paused':
    case 'cancelled':
      return EXIT.needsPerson;
  }
}
