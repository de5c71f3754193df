import { setTimeout } from 'node:timers/promises';
import { type Call, errors, type Reply, reply, type Simulator } from '../../simulator/index.js';
import { recordsOf } from '../checker/batch.js';
import { answerByText } from '../jobs.js';
import type { Random } from '../random.js';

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

  constructor(
    model: Simulator,
    leashes: Record<'main' | 'packed' | 'agent', Leash>,
    agent: (call: Call) => Reply,
  ) {
    model.configure({
      latency: 20,
      batchEndsAfter: 'never',
      script: async (call) => {
        if (call.request.tools) {
          const answer = agent(call);
          await leashes.agent.hold(call, JSON.stringify(answer).match(/step_\d+/) ?? []);
          return answer;
        }
        const texts = recordsOf(call).map(({ text }) => text);
        const [first = ''] = texts;
        if (first.includes('Packed')) await leashes.packed.hold(call, texts);
        if (!first.startsWith('Message')) return answerByText(call);

        this.mainCalls++;
        const isLoose = () => this.closed || this.storm.length > 0;
        return (
          (await leashes.main.hold(call, texts, isLoose, () => this.#strike(first))) ?? answerByText(call)
        );
      },
    });
  }

  #strike(text: string): Reply | undefined {
    if (this.closed) return errors.overloaded();
    if (this.storm.length === 0 || this.#struck.has(text)) return undefined;
    this.#struck.add(text);
    return this.storm.pop();
  }
}
