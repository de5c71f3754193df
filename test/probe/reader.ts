/** A simulated model that answers a probe's questions from the text of the request, and from nothing else. */
import { type Call, reply } from '../simulator/index.js';
import { tokensIn } from '../simulator/prompt.js';

const WORK: Record<string, string> = {
  dentist: 'teeth',
  pilot: 'airliners',
  baker: 'dough',
  plumber: 'pipes',
  barber: 'hair',
  astronomer: 'stars',
  beekeeper: 'hives',
  florist: 'bouquets',
};

/** `blindAbove`: in a request of more tokens than this, the middle half of the text goes unread. */
export function answer(text: string, blindAbove = Number.POSITIVE_INFINITY) {
  const quarter = Math.floor(text.length / 4);
  const seen =
    tokensIn(text.length) > blindAbove ? `${text.slice(0, quarter)} ${text.slice(-quarter)}` : text;
  const question = seen.slice(seen.lastIndexOf('</document>'));
  const asked = (pattern: RegExp) => pattern.exec(question)?.[1];
  const find = (pattern: string) => new RegExp(pattern).exec(seen)?.[1] ?? 'NONE';

  const list = asked(/Copy this list.*: (.*?)\./);
  if (list) {
    const banned = find('never write the word "(\\w+)"');
    return list
      .split(', ')
      .filter((word) => word !== banned)
      .join(', ');
  }
  if (asked(/Which crates were (lost)/))
    return [...seen.matchAll(/Crate (\d+) was lost/g)].map(([, number]) => number).join(', ');
  const gate = asked(/code for the (.*?)\?/);
  if (gate) return find(`code for the ${gate} is (\\d+)`);
  const trade = asked(/does the (\w+) have/);
  if (trade) return find(`Badge (\\d+) went to [^.]*${WORK[trade]}`);
  const ledger = asked(/(\w+ ledger)/);
  if (!ledger) return find('The secret code is (\\d+)');
  const room = find(`${ledger} is kept in the (\\w+ room)`);
  return find(`${find(`${room} is opened by the (\\w+ key)`)} is stamped (\\d+)`);
}

export function reader(blindAbove?: number) {
  return (call: Call) => reply.text(answer(call.text, blindAbove));
}
