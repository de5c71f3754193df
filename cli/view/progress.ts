import { createLogUpdate } from 'log-update';
import { progressText, spendText } from '../../core/jobs/progress.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { colors, note } from '../output.js';
import { counted } from './text.js';

const PLAIN_LINE_EVERY = 5000;

function lineText(status: JobStatus): string {
  const { calls, cacheHits } = status.spend;
  return [
    progressText(status),
    calls > 0 && status.endpoint !== BUILTIN_ENDPOINT && spendText(status),
    cacheHits > 0 && counted(cacheHits, 'cache hit'),
    status.throttle !== null && (status.throttle.limit === 'budget' ? 'near the budget' : 'rate limited'),
  ]
    .filter(Boolean)
    .join(', ');
}

/** A live bar in a terminal, and otherwise a plain line every few seconds. */
export class Progress {
  // The cursor stays visible, since a killed command could not show it again.
  readonly #live =
    process.stderr.isTTY && process.env.TERM !== 'dumb'
      ? createLogUpdate(process.stderr, { showCursor: true })
      : null;
  #lastLine = '';
  #lastLineAt = Date.now() - PLAIN_LINE_EVERY + 1000;

  show(status: JobStatus): void {
    const text = lineText(status);
    if (this.#live !== null && status.agent !== null) {
      this.#live(text);
    } else if (this.#live !== null) {
      const { done, total } = status.pass ?? status;
      const width = Math.max(0, Math.min(30, (process.stderr.columns || 80) - Math.max(66, text.length + 2)));
      const filled = Math.floor((width * done) / total);
      this.#live(`${colors.cyan('█'.repeat(filled))}${colors.dim('░'.repeat(width - filled))} ${text}`);
    } else if (Date.now() - this.#lastLineAt >= PLAIN_LINE_EVERY) {
      // A shipment can take a day, in which nothing changes.
      if (status.shipments.length > 0 && text === this.#lastLine) return;
      this.#lastLine = text;
      note(text);
      this.#lastLineAt = Date.now();
    }
  }

  /** Prints above the bar. */
  say(text: string): void {
    this.#live?.clear();
    note(text);
  }

  end(): void {
    this.#live?.clear();
  }
}
