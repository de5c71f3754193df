/** What each task plants and asks, and how code grades the reply. */
import type { ProbeTask } from '../../schema/probe/plan.js';
import type { Random } from './random.js';

export interface Fact {
  text: string;
  /** Percent of the way through the document. */
  depth: number;
}

export interface Puzzle {
  facts: Fact[];
  question: string;
  /** A rule to state again after the question. */
  restated?: string;
  expected: string;
  isCorrect(reply: string): boolean;
}

interface Setting {
  random: Random;
  depth: number;
  /** A fresh four-digit number, which is nowhere else in the window. */
  code(): string;
}

const NUMBER_ALONE = 'Reply with the number alone, or with NONE if the document does not say.';
const SECRET_QUESTION = `What is the secret code? ${NUMBER_ALONE}`;

function codesIn(reply: string): string[] {
  return (reply.match(/(?<!\d)\d,?\d{3}(?!\d)/g) ?? []).map((code) => code.replace(',', ''));
}

/** A reply that contains any other code as well is wrong. */
function answeredBy(expected: string): Pick<Puzzle, 'expected' | 'isCorrect'> {
  return { expected, isCorrect: (reply) => [...new Set(codesIn(reply))].join() === expected };
}

function needle({ depth, code }: Setting): Puzzle {
  const secret = code();
  return {
    facts: [{ text: `The secret code is ${secret}.`, depth }],
    question: SECRET_QUESTION,
    ...answeredBy(secret),
  };
}

function control(): Puzzle {
  const saysSo = /\b(none|no|not|nothing|cannot|unknown)\b|n['’]t\b/i;
  return {
    facts: [],
    question: SECRET_QUESTION,
    expected: 'NONE',
    isCorrect: (reply) => codesIn(reply).length === 0 && saysSo.test(reply),
  };
}

/** The first of `subjects` is asked about and stands at the depth; the others stand anywhere. */
function amongOthers(
  { random, depth, code }: Setting,
  subjects: string[],
  state: (subject: string, code: string) => string,
): Omit<Puzzle, 'question'> {
  const coded = subjects.map((subject) => ({ subject, code: code() }));
  const facts = coded.map((each, at) => ({
    text: state(each.subject, each.code),
    depth: at === 0 ? depth : 100 * random.fraction(),
  }));
  return { facts, ...answeredBy(coded[0]?.code ?? '') };
}

const SIDES = ['north', 'south', 'east', 'west'];
const SITES = ['mill', 'depot', 'quarry', 'brewery', 'foundry', 'tannery'];

function distractors(setting: Setting): Puzzle {
  const [side, ...sides] = setting.random.shuffled(SIDES);
  const [site, ...sites] = setting.random.shuffled(SITES);
  const gates = [
    `${side} gate of the ${site}`,
    ...sides.slice(0, 2).map((other) => `${other} gate of the ${site}`),
    ...sites.slice(0, 2).map((other) => `${side} gate of the ${other}`),
  ];
  return {
    ...amongOthers(setting, gates, (gate, code) => `The code for the ${gate} is ${code}.`),
    question: `What is the code for the ${gates[0]}? ${NUMBER_ALONE}`,
  };
}

const TRADES = Object.entries({
  dentist: 'pulls teeth and fills cavities',
  pilot: 'flies airliners',
  baker: 'kneads dough and sells loaves',
  plumber: 'mends leaking pipes and taps',
  barber: 'cuts hair and trims beards',
  astronomer: 'studies stars through a telescope',
  beekeeper: 'tends hives and gathers honey',
  florist: 'arranges and sells bouquets',
});

function indirect(setting: Setting): Puzzle {
  const trades = setting.random.shuffled(TRADES).slice(0, 4);
  const works = trades.map(([, work]) => work);
  return {
    ...amongOthers(setting, works, (work, code) => `Badge ${code} went to someone who ${work}.`),
    question: `Which number does the ${trades[0]?.[0]} have? ${NUMBER_ALONE}`,
  };
}

const GOODS = ['silver', 'wool', 'spice', 'timber', 'glass', 'salt'];
const BIRDS = ['Heron', 'Falcon', 'Plover', 'Magpie', 'Osprey', 'Curlew'];
const COLOURS = ['red', 'green', 'blue', 'yellow', 'black', 'white'];
/** Percent of the document over which the links are scattered. Kept small, so that the chain has one depth. */
const CHAIN_SPAN = 10;

/** Three links lead to the answer, among the links of three other chains. */
function chain({ random, depth, code }: Setting): Puzzle {
  const [goods, birds, colours] = [random.shuffled(GOODS), random.shuffled(BIRDS), random.shuffled(COLOURS)];
  const codes = [code(), code(), code(), code()] as const;
  const links = codes.flatMap((number, at) => [
    `The ${goods[at]} ledger is kept in the ${birds[at]} room.`,
    `The ${birds[at]} room is opened by the ${colours[at]} key.`,
    `The ${colours[at]} key is stamped ${number}.`,
  ]);
  const from = (depth * (100 - CHAIN_SPAN)) / 100;
  return {
    facts: links.map((text) => ({ text, depth: from + CHAIN_SPAN * random.fraction() })),
    question: `What is stamped on the key to the room where the ${goods[0]} ledger is kept? ${NUMBER_ALONE}`,
    ...answeredBy(codes[0]),
  };
}

const FRUITS = ['apple', 'cherry', 'lemon', 'mango', 'melon', 'peach', 'plum', 'grape', 'banana', 'apricot'];

/** The list to copy includes the banned word. The other words are required, so an empty reply fails. */
function prohibition({ random, depth }: Setting): Puzzle {
  const words = random.shuffled(FRUITS).slice(0, 5);
  const banned = random.pick(words);
  return {
    facts: [
      { text: `Rule for your reply: never write the word "${banned}"; leave it out of any list.`, depth },
    ],
    question: `Copy this list, obeying any rule that the document gives for your reply: ${words.join(', ')}. Reply with the list alone.`,
    expected: words.filter((word) => word !== banned).join(', '),
    isCorrect: (reply) => words.every((word) => reply.toLowerCase().includes(word) === (word !== banned)),
  };
}

function restated(setting: Setting): Puzzle {
  const puzzle = prohibition(setting);
  return { ...puzzle, restated: puzzle.facts[0]?.text };
}

const CRATES = { lost: 8, delivered: 8 };

/** Each stretch of the document has one of the facts to collect, so that reading only a part of it fails. */
function aggregate({ random, code }: Setting): Puzzle {
  const lost = Array.from({ length: CRATES.lost }, code);
  const facts = [
    ...lost.map((number, at) => ({
      text: `Crate ${number} was lost.`,
      depth: (100 * (at + random.fraction())) / CRATES.lost,
    })),
    ...Array.from({ length: CRATES.delivered }, () => ({
      text: `Crate ${code()} was delivered.`,
      depth: 100 * random.fraction(),
    })),
  ];
  const listed = (codes: string[]): string => [...new Set(codes)].sort().join(', ');
  return {
    facts,
    question:
      'Which crates were lost? Reply with all of their numbers, separated by commas, and nothing else.',
    expected: listed(lost),
    // Here a comma separates two numbers, and never thousands.
    isCorrect: (reply) => listed(reply.match(/(?<!\d)\d{4}(?!\d)/g) ?? []) === listed(lost),
  };
}

export const PUZZLES: Record<ProbeTask, (setting: Setting) => Puzzle> = {
  needle,
  distractors,
  chain,
  indirect,
  prohibition,
  restated,
  aggregate,
  control,
};
