import { once } from 'node:events';

/** A wrapper such as `timeout` passes on the signal that the terminal has already sent, so one press can be two. */
const DEBOUNCE_MS = 200;

let presses = 0;
let pressedAt = Number.NEGATIVE_INFINITY;
/** What the first press does, the second, and so on. One that has nothing left to do ends the command. */
let responses: (() => void)[] = [() => {}];

function onSignal(): void {
  if (performance.now() - pressedAt < DEBOUNCE_MS) return;
  pressedAt = performance.now();
  const respond = responses[presses++];
  if (respond !== undefined) respond();
  else process.off('SIGINT', onSignal).kill(process.pid, 'SIGINT');
}

/** Keeps a Ctrl-C for whoever next calls `onInterrupts`. A second one ends the command as usual. */
export function holdInterrupt(): void {
  if (!process.listeners('SIGINT').includes(onSignal)) process.on('SIGINT', onSignal);
}

/** Answers each press of Ctrl-C in turn, one that was kept included. Returns a function that stops doing so. */
export function onInterrupts(...inTurn: (() => void)[]): () => void {
  responses = inTurn;
  holdInterrupt();
  if (presses > 0) inTurn[0]?.();
  return () => {
    responses = [];
  };
}

/** Resolves on Ctrl-C or SIGTERM. */
export function untilStopSignal(): Promise<unknown> {
  return Promise.race([once(process, 'SIGTERM'), new Promise<void>((resolve) => onInterrupts(resolve))]);
}
