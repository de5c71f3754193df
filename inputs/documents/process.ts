// Not piscina: a thread's memory limit leaves out buffers, which is where a compressed stream unpacks to.
import { type ChildProcess, fork } from 'node:child_process';
import { installed } from '../../core/environment/installation.js';
import { messageOf, serviceError } from '../../core/errors.js';
import { LIMITS, megabytes } from '../limits.js';
import type { ParseRequest, ParseResult, ParserMessage } from './types.js';

export const PARSER_PROGRAM = installed('dist/inputs/documents/parsers/main.js');

export interface ProcessLimits {
  documentMemory: number;
  documentSeconds: number;
  pageSeconds: number;
}

/** `stopped` marks a result that depends on the machine, and so may differ on another try. */
export type ProcessResult = ParseResult & { stopped?: boolean };

const REMEDY = 'Split it, or open it and save it again.';

/** Parses one document at a time in a child process, and starts another after one that crashes or hangs. */
export class ParserProcess {
  readonly #limits: ProcessLimits;
  #child: ChildProcess | undefined;

  constructor(limits: ProcessLimits = LIMITS) {
    this.#limits = limits;
  }

  async parse(request: ParseRequest): Promise<ProcessResult> {
    const { documentMemory, documentSeconds, pageSeconds } = this.#limits;
    const child = this.#child ?? (await this.#start());
    return new Promise((resolve) => {
      const started = performance.now();
      let seconds = documentSeconds;
      const settle = (result: ProcessResult): void => {
        clearInterval(clock);
        child.off('message', onMessage).off('exit', onExit);
        resolve(result);
      };
      const stop = (what: string): void => {
        this.close();
        settle({ refusal: { what, remedy: REMEDY }, stopped: true });
      };
      const onMessage = (message: ParserMessage): void => {
        if (message === 'page') seconds += pageSeconds;
        if (typeof message === 'string') return;
        // What a large document leaves behind must not count against the next one.
        if (message.rss > documentMemory / 3) this.close();
        settle(message.result);
      };
      // The watchdog ends the process with SIGKILL, and V8 with SIGABRT when its heap is full.
      const onExit = (code: number | null, signal: string | null): void =>
        stop(
          signal === 'SIGKILL' || signal === 'SIGABRT'
            ? `too large or complex to read within the limit of ${megabytes(documentMemory)} of memory`
            : `damaged: its parser crashed (${signal ?? `exit code ${code}`})`,
        );
      const clock = setInterval(() => {
        if (performance.now() - started > seconds * 1000)
          stop(`too large or complex to read within the limit of ${Math.round(seconds)} seconds`);
      }, 250);
      child.on('message', onMessage).on('exit', onExit).send(request);
    });
  }

  close(): void {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }

  /** Waits until the process is ready, so that a failure to start is not blamed on a document. */
  #start(): Promise<ChildProcess> {
    const { documentMemory } = this.#limits;
    const child = fork(PARSER_PROGRAM, [String(documentMemory)], {
      // The heap's own limit makes V8 collect garbage before the watchdog counts it.
      // The larger stack is for old web pages, whose unclosed tags nest thousands deep.
      execArgv: [`--max-old-space-size=${Math.round((0.9 * documentMemory) / 2 ** 20)}`, '--stack-size=6000'],
      // It handles untrusted files, so it gets none of the credentials in the environment.
      env: {},
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child = child;
    return new Promise((resolve, reject) => {
      const fail = (cause: string): void => {
        if (this.#child === child) this.#child = undefined;
        reject(
          serviceError(
            'input-parser',
            `The process that reads documents did not start: ${cause}.`,
            'Check that the machine has memory to spare, and that Stint is built and installed whole.',
          ),
        );
      };
      child
        .once('message', () => {
          // While it is idle, it does not keep a program alive that has stopped reading.
          child.unref();
          child.channel?.unref();
          resolve(child);
        })
        .on('error', (error) => fail(messageOf(error)))
        .once('exit', (code, signal) => fail(signal ?? `exit code ${code}`));
    });
  }
}
