import { BYTES_PER_TOKEN } from '../../../core/text/tokens.js';
import type { Usage } from '../../../schema/calls/prices.js';
import type { Amounts } from '../../../schema/calls/rates.js';
import { oneCall } from './allowance.js';

const FIRST_OUTPUT_GUESS = 200;
/** The weight of the latest call, once there have been many. */
const LEAST_WEIGHT = 0.03;

/** Estimates the tokens and duration of a job's next call to a model, from its finished calls. */
export class Forecast {
  #calls = 0;
  #mean = { bytes: BYTES_PER_TOKEN, prompt: 1, output: FIRST_OUTPUT_GUESS, maxTokens: 0, seconds: 0 };
  #cached = 0;
  /** As in `RateHeaders`. */
  countsRequestedTokens = false;

  get seconds(): number {
    return this.#mean.seconds;
  }

  /** Null before any call has ended. */
  get typical(): Amounts | null {
    return this.#calls === 0 ? null : this.of(this.#mean.bytes, this.#mean.maxTokens);
  }

  of(bytes: number, maxTokens: number): Amounts {
    const { prompt, output } = this.#mean;
    const whole = (bytes * prompt) / this.#mean.bytes;
    return this.charged(Math.max(1, whole - this.#cached), Math.min(maxTokens, output), whole + maxTokens);
  }

  /** Cache reads are not in `input`. `requested` is the whole prompt and the output limit. */
  charged(input: number, output: number, requested: number): Amounts {
    return { ...oneCall(input, output), ...(this.countsRequestedTokens && { tokens: requested }) };
  }

  learn(
    bytes: number,
    maxTokens: number,
    { input, cacheWrite, cacheRead, output }: Usage,
    seconds: number,
  ): void {
    const weight = Math.max(LEAST_WEIGHT, 1 / ++this.#calls);
    const latest = {
      bytes: Math.max(1, bytes),
      prompt: input + cacheWrite + cacheRead,
      output,
      maxTokens,
      seconds,
    };
    for (const name of ['bytes', 'prompt', 'output', 'maxTokens', 'seconds'] as const)
      this.#mean[name] += weight * (latest[name] - this.#mean[name]);
    this.#cached = cacheWrite + cacheRead;
  }
}
