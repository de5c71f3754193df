let pressed = false;

function remember(): void {
  pressed = true;
}

/** Keeps a Ctrl-C for whoever next calls `onceInterrupted`. A second one ends the command as usual. */
export function holdInterrupt(): void {
  process.once('SIGINT', remember);
}

export function onceInterrupted(handle: () => void): void {
  if (pressed) handle();
  else process.once('SIGINT', handle).off('SIGINT', remember);
}
