import { submitAgent } from '../client/agent/submit.js';
import { sampleAnswers, sampleOf } from '../client/batch/sample.js';
import { batchEstimate, type Submission, submitBatch } from '../client/batch/submit.js';
import { findJob, requireKindOf } from '../client/jobs/find.js';
import { list, status } from '../client/jobs/watch.js';
import { ask } from '../client/results/ask.js';
import { search } from '../client/results/search/index.js';
import { show } from '../client/results/show.js';
import { homeOf } from '../core/environment/home.js';
import { usageError } from '../core/errors.js';
import { hasRecords } from '../core/jobs/kinds.js';
import { allAccess } from '../providers/access.js';
import type { BatchEstimate } from '../schema/batch/summaries.js';
import type { Answer, AskRequest } from '../schema/jobs/ask.js';
import type { Hit, SearchRequest, Shown, ShowRequest } from '../schema/jobs/search.js';
import type { JobStatus } from '../schema/jobs/status.js';
import type { Json } from '../schema/json.js';
import { customCodeOf } from './code.js';
import type { Worker, WorkerOptions } from './custom.js';
import { agentJob, batchJob } from './jobs.js';
import { closedError, Link, publicError } from './link.js';
import { agentOrder, batchOrder } from './orders.js';
import type { Schema } from './schema.js';
import type { AgentJob, AgentOptions, BatchJob, BatchOptions, SampleJob, StintOptions } from './types.js';

/**
 * A client of one ledger. It connects on first use, and starts the embedded stack if no services are named.
 *
 * ```ts
 * const stint = new Stint();
 * const job = await stint.submit({ files: 'tickets.csv', out: 'triage', labels: ['bug', 'billing'] });
 * for await (const { id, output } of job.results()) console.log(id, output);
 * await stint.close();
 * ```
 */
export class Stint {
  readonly #link: Link;
  readonly #workers = new Set<Promise<Worker>>();
  #closing: Promise<void> | undefined;

  constructor({ env = process.env, log = (line) => console.error(`stint: ${line}`) }: StintOptions = {}) {
    this.#link = new Link(env, log);
  }

  /** Resolves once the whole input is in the ledger. The job then runs whether or not this program does. */
  submit(
    options: BatchOptions<never> & ({ job: string } | { steps: object }) & { schema?: never; labels?: never },
  ): Promise<BatchJob<Json>>;
  submit<const Output = string>(options: BatchOptions<Output>): Promise<BatchJob<Output>>;
  async submit(options: BatchOptions<unknown>): Promise<BatchJob<unknown>> {
    const { jobId } = await this.#submit(options, {});
    return batchJob(this.#link, jobId, options.schema);
  }

  /** What `submit` would buy. It reads the input, and stores and spends nothing. */
  async estimate(options: BatchOptions<unknown>): Promise<BatchEstimate> {
    return batchEstimate(await this.#submit(options, { estimate: true }));
  }

  /** Answers `size` records spread over the input, and publishes nothing. A later `submit` reuses the answers. */
  async sample(options: BatchOptions<unknown>, size: number): Promise<SampleJob> {
    if (!Number.isSafeInteger(size) || size < 1)
      throw usageError('bad-options', `A sample cannot have ${size} records.`, 'Give a whole number from 1.');
    const job = batchJob(this.#link, (await this.#submit(options, { sample: size })).jobId);
    const ended = await job.wait(options);
    const steps = await this.#link.use('offer', ({ session }) => sampleAnswers(session, job.id));
    return {
      id: job.id,
      status: ended,
      ...sampleOf(steps),
      eval: job.eval,
      export: job.export,
      delete: job.delete,
    };
  }

  /** The workspace names the job: the same options again attach to it. */
  async submitAgent(options: AgentOptions): Promise<AgentJob> {
    const link = this.#link;
    const order = agentOrder(options, homeOf(link.env));
    const { jobId, warnings } = await link.use('replace', ({ session }) => submitAgent(session, order));
    for (const warning of warnings) link.log(warning);
    return agentJob(link, jobId);
  }

  /** By its id, a unique prefix of that, or its folder. With a schema it must be a batch, and is typed by it. */
  job(name: string): Promise<BatchJob<Json> | AgentJob>;
  job<Output>(name: string, schema: Schema<Output>): Promise<BatchJob<Output>>;
  job(name: string, schema?: Schema): Promise<BatchJob<unknown> | AgentJob> {
    const link = this.#link;
    return link.use('offer', async ({ session }) => {
      const id = await findJob(session, name);
      if (schema === undefined && (await status(session, id)).agent !== null) return agentJob(link, id);
      await requireKindOf(session, id, hasRecords);
      return batchJob(link, id, schema);
    });
  }

  /** Newest first. */
  list(): Promise<JobStatus[]> {
    return this.#link.use('offer', ({ session }) => list(session));
  }

  /** The best hits first. Any word may match, unless `all` is set; "exact phrases" must, and -words must not. */
  search(
    query: string,
    options: Omit<SearchRequest, 'query'> & { signal?: AbortSignal } = {},
  ): Promise<Hit[]> {
    const link = this.#link;
    return link.use(
      'offer',
      ({ session, signal }) => search(session, { ...options, query }, { signal, onProgress: link.log }),
      options.signal,
    );
  }

  /** Answers from the few records that bear on the question. `answer` is null unless a checked quote supports it. */
  ask(
    question: string,
    options: Omit<AskRequest, 'question'> & { signal?: AbortSignal } = {},
  ): Promise<Answer> {
    const link = this.#link;
    const { signal: given, ...request } = options;
    return link.use(
      'offer',
      ({ session, signal }) =>
        ask(
          session,
          { ...request, question },
          { signal, onProgress: link.log, beforeCall: () => link.replaceKey() },
        ),
      given,
    );
  }

  /** A hit's record, whole, among those around it. */
  show(job: string, index: number, options: Omit<ShowRequest, 'index'> = {}): Promise<Shown> {
    return this.#link.use('offer', async ({ session }) =>
      show(session, await findJob(session, job), { ...options, index }),
    );
  }

  /** Runs, in this process, the steps of any job that names this code. Such a job waits while no worker has it. */
  async startWorker(options: WorkerOptions): Promise<Worker> {
    if (this.#closing !== undefined) throw closedError();
    const forget = (): boolean => this.#workers.delete(starting);
    const starting = this.#startWorker(options, forget);
    this.#workers.add(starting);
    return starting.catch((error: unknown) => {
      forget();
      throw publicError(error);
    });
  }

  /** Stops this client's workers, ends its calls and lets the process exit. Jobs go on. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    // Workers first, since their hooks and tools may be using this client.
    await Promise.allSettled([...this.#workers].map(async (worker) => (await worker).stop()));
    await this.#link.close();
  }

  async #submit(
    options: BatchOptions<unknown>,
    { estimate, sample }: { estimate?: boolean; sample?: number },
  ): Promise<Submission> {
    const link = this.#link;
    const { order, warnings } = batchOrder(options);
    let seen: Submission | undefined;
    await link.use(
      'offer',
      ({ session, signal }) => {
        async function confirm(submission: Submission): Promise<boolean> {
          seen = submission;
          // Not before now: a submission that fails must not take the key from under a running job.
          if (!estimate) await link.replaceKey();
          signal.throwIfAborted();
          return true;
        }
        return submitBatch(session, { ...order, signal, estimate, sample, confirm });
      },
      options.signal,
    );
    const submission = seen as Submission;
    for (const warning of [...warnings, ...submission.report.warnings, ...submission.warnings])
      link.log(warning);
    return submission;
  }

  async #startWorker(options: WorkerOptions, onStopped: () => void): Promise<Worker> {
    const link = this.#link;
    const custom = customCodeOf(options, link.log);
    // Temporal's worker is a large native module, which a program that only submits never loads.
    const [{ startCustomWorker }, settings] = await Promise.all([
      import('../workers/custom.js'),
      link.settingsForWorker(),
    ]);
    const running = await startCustomWorker(custom, {
      settings,
      keys: allAccess(link.env),
      home: homeOf(link.env),
    });
    // One promise for `stop` and `stopped`, so that a fault which is caught on either is not left unhandled.
    const stopped = running.stopped
      .finally(link.keepUp())
      .finally(onStopped)
      .catch((error: unknown) => {
        throw publicError(error);
      });
    return {
      stopped,
      stop() {
        running.drain();
        return stopped;
      },
    };
  }
}
