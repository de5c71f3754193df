/** What to do when a tool call keeps giving the same result and leaving the workspace the same. */

type Escalation = 'none' | 'warn' | 'restart' | 'pause';

export function escalationFor(times: number): Escalation {
  if (times < 3) return 'none';
  return times === 3 ? 'warn' : times === 4 ? 'restart' : 'pause';
}

export function repetitionWarning(times: number): string {
  return `You have now made this call ${times} times with the same result. Note this path as dropped and try another. If you are polling, call wait between tries.`;
}
