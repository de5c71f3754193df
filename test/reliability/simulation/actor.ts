import type { Session } from '../../../client/session.js';
import type { Disk } from '../rig/disk.js';
import type { Operation, Watcher } from '../rig/taps.js';
import { Worker } from '../rig/worker.js';

/** One activity on a worker of its own, which makes an operation only when it is told to. */
export class Actor {
  readonly name: string;
  readonly worker: Worker;
  isDone = false;
  error: unknown;
  #goOn = () => {};
  #paused = () => {};

  constructor(name: string, stage: { session: Session; home: string; disk: Disk; trace: string[] }) {
    this.name = name;
    const turn = () =>
      new Promise<void>((resolve) => {
        this.#goOn = resolve;
        this.#paused();
      });
    const handle = (operation: Operation) => {
      stage.trace.push(`${name} ${operation.name}`);
      return operation.perform();
    };
    const watcher: Watcher = {
      disk: stage.disk,
      turn,
      handle,
      sleep: (_, sleep) => sleep(0),
      async nap() {},
    };
    this.worker = new Worker(stage.session, stage.home, watcher);
  }

  /** Resolves when it is about to make its first operation. */
  start(work: (activities: Worker['activities']) => Promise<unknown>): Promise<void> {
    return this.#untilPaused(() =>
      work(this.worker.activities)
        .catch((error: unknown) => {
          this.error = error;
        })
        .then(() => {
          this.isDone = true;
          this.#paused();
        }),
    );
  }

  /** Lets it make up to `count` operations. */
  async step(count = 1): Promise<void> {
    for (let left = count; left > 0 && !this.isDone; left--) await this.#untilPaused(() => this.#goOn());
  }

  async kill(): Promise<void> {
    this.worker.life.kill();
    await this.step(Number.POSITIVE_INFINITY);
  }

  #untilPaused(act: () => unknown): Promise<void> {
    return new Promise((resolve) => {
      this.#paused = resolve;
      act();
    });
  }
}
