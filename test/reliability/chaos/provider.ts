import { setTimeout } from 'node:timers/promises';
import { type Call, errors, type Reply, reply, type Simulator } from '../../simulator/index.js';
import { recordsOf } from '../checker/batch.js';
import { answerByText } from '../jobs.js';
import type { Random } from '../random.js';
import type { Workload } from '../workloads.js';

export const STORMS = {
  overload: () => errors.overloaded(),
  errors: (random) => random.pick([errors.server(), errors.timeout(), errors.rateLimit({ retryAfter: 1 })]),
  drops: (random) => random.pick([reply.drop(), reply.streamDrop(), reply.garbage()]),
} satisfies Record<string, (random: Random) => Reply>;

/** Under the timeout of a call, since a record whose calls keep timing out rightly fails. */
const LONGEST_HOLD = 45_000;

/** Lets a job get only so far ahead of the faults, so that each of them finds it at work. */
export class Leash {
  readonly total: number;
  /** The records, or turns, that have been answered. */
  readonly answered = new Set<string>();
  allowed = 0;

  constructor(total: number) {
    this.total = total;
  }

  /** Waits for the call's turn. Then it counts as answered, unless `instead` has another reply for it. */
  async hold(call: Call, units: string[], isLoose = () => false, instead?: () => Reply | undefined) {
    const isRepeat = () => units.every((unit) => this.answered.has(unit));
    const mayWait = () => !call.endedAt && Date.now() < call.arrivedAt + LONGEST_HOLD;
    while (this.answered.size >= this.allowed && !isRepeat() && !isLoose() && mayWait()) await setTimeout(25);
    if (call.endedAt) return undefined;
    const fault = instead?.();
    if (fault === undefined) for (const unit of units) this.answered.add(unit);
    return fault;
  }
}

/** The simulated model of a chaos run. Storms hit the main job. */
export class Provider {
  /** While set, the main job's calls are turned away, so that it can come to rest where it is. */
  closed = false;
  mainCalls = 0;
  /** What the next calls get in place of an answer. */
  storm: Reply[] = [];
  /** A record that met errors without end would rightly fail. */
  readonly #struck = new Set<string>();

  readonly main: Leash;
  readonly leashes: Leash[];
  brokenStreams = 0;

  constructor(model: Simulator, records: number, company: Workload[]) {
    this.main = new Leash(records);
    this.leashes = [...company.map(({ total }) => new Leash(total)), this.main];
    model.configure({
      latency: 20,
      batchEndsAfter: 'never',
      script: async (call) => {
        for (const [at, workload] of company.entries()) {
          const units = workload.unitsOf(call);
          if (units.length === 0) continue;
          const fault = call.batch
            ? undefined
            : await this.leashes[at].hold(call, units, undefined, () => this.#breakStream(call));
          return fault ?? workload.answer(call);
        }
        const texts = recordsOf(call).map(({ text }) => text);
        this.mainCalls++;
        const isLoose = () => this.closed || this.storm.length > 0;
        return (
          (await this.main.hold(call, texts, isLoose, () => this.#strike(texts[0]))) ?? answerByText(call)
        );
      },
    });
  }

  /** One streamed reply in four breaks off half way, the first time that it is asked for. */
  #breakStream({ request, attempt, sequence }: Call): Reply | undefined {
    if (!request.stream || attempt > 1 || sequence % 4 > 0) return undefined;
    return this.brokenStreams++ % 2 === 0 ? reply.streamDrop() : reply.streamError();
  }

  #strike(text: string): Reply | undefined {
    if (this.closed) return errors.overloaded();
    if (this.storm.length === 0 || this.#struck.has(text)) return undefined;
    this.#struck.add(text);
    return this.storm.pop();
  }
}
