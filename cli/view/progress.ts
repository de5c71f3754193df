import { createLogUpdate } from 'log-update';
import prettyMilliseconds from 'pretty-ms';
import { BUILTIN_ENDPOINT } from '../../schema/endpoint.js';
import { dollarText } from '../../schema/money.js';
import type { JobStatus } from '../../schema/status.js';
import { colors, note } from '../output.js';
import { agentProgressText } from './agent.js';
import { shippedText } from './shipments.js';
import { count, counted } from './text.js';

const PLAIN_LINE_EVERY = 5000;

const PASS_NAMES = { retry: 'retried', groups: 'groups' };

/** Counts, rate and time left. */
export function progressText(status: JobStatus): string {
  if (status.agent !== null) return agentProgressText(status.agent);
  const { done, total, failed } = status.pass ?? status;
  const unit = status.pass === null ? 'records' : PASS_NAMES[status.pass.kind];
  const { rate, secondsLeft } = status;
  return [
    `${count(done)}/${count(total)} ${unit} (${Math.floor((100 * done) / total)}%)`,
    failed > 0 && `${count(failed)} failed`,
    rate !== null && `${rate < 10 ? rate.toPrecision(2) : count(Math.round(rate))}/s`,
    secondsLeft && `${prettyMilliseconds(secondsLeft * 1000, { unitCount: 2 })} left`,
    shippedText(status),
    status.state === 'waiting' && 'waiting',
  ]
    .filter(Boolean)
    .join(', ');
}

export function spendText({ spend, budget }: JobStatus): string {
  if (spend.dollars === null) return 'cost unknown';
  return `${dollarText(spend.dollars)}${budget === null ? '' : ` of ${dollarText(budget)}`}`;
}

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
