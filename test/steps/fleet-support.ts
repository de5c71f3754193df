import { stringify } from 'yaml';
import { FINISH, stepOf, type Use, uses } from '../agent/script.js';
import { repository } from '../agent/support.js';
import type { Call } from '../simulator/index.js';
import type { User } from '../support/product.js';

export const FLEET = 'run in.jsonl --job job.yaml --out out --workspace ws --json --yes';

export const tickets = (count: number) =>
  Array.from({ length: count }, (_, n) => ({ id: `T${n}`, text: `Add part #${n}#.` }));

export function setUpFleet(
  user: User,
  rows: object[],
  agent: object = {},
  more: { steps?: object[]; limits?: object } = {},
) {
  const fix = {
    brief: '{{ text }}',
    branch: 'fix/{{ id }}',
    checks: [{ run: 'test -s parts/{{ id }}.txt' }],
    ...agent,
  };
  user.write('in.jsonl', rows);
  user.write('job.yaml', stringify({ ...more, steps: [{ name: 'fix', agent: fix }, ...(more.steps ?? [])] }));
  return repository(user, { 'README.md': 'A project.\n', 'shared.txt': 'one\n' });
}

/** Gives each ticket's agent its turns, and then has it finish. It has no memory, so a repeated call is answered alike. */
export function eachAgent(turnsOf: (ticket: number, call: Call) => Use[][] | Promise<Use[][]>) {
  return async (call: Call) => {
    const ticket = Number(/#(\d+)#/.exec(JSON.stringify(call.request.messages[0]))?.[1]);
    const step = stepOf(call);
    const [[name, input] = FINISH, ...rest] = (await turnsOf(ticket, call))[step - 1] ?? [
      ['finish', { summary: `Add part ${ticket}` }],
    ];
    return uses([name, input, `step_${step}`], ...rest);
  };
}
