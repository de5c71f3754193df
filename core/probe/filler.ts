/** The text that a trial's facts are buried in, as passages between which a fact may stand. */
import type { Random } from './random.js';

export interface Filler {
  /** An endless sequence. */
  passages(random: Random): Iterable<string>;
  /** Passages picked at random from the whole text, as a representative sample. */
  sample(random: Random): Iterable<string>;
}

/** Passages up to a size. */
export function take(passages: Iterable<string>, bytes: number): string[] {
  const taken: string[] = [];
  let left = bytes;
  for (const passage of passages) {
    left -= Buffer.byteLength(passage);
    if (left < 0) break;
    taken.push(passage);
  }
  return taken;
}

/** Sentences or lines. One that runs on is cut at a space or, failing that, anywhere. */
const PASSAGE = /.{1,240}?(?:[.!?]\s{1,40}|[。！？]|\n{1,40})|.{1,240}\s|.{1,80}/gsu;

/** The user's documents, read from a random position and wrapping around at the end. */
export function documentFiller(text: string): Filler {
  // These phrases in the filler would give the needle task a second answer, or close the document early.
  const harmless = text.replace(/secret\s+code/gi, 'reference').replace(/<\/document>/gi, '</text>');
  const all = harmless.match(PASSAGE) ?? [];
  return {
    *passages(random) {
      for (let at = random.below(all.length); ; at++) yield all[at % all.length] as string;
    },
    *sample(random) {
      for (;;) yield random.pick(all);
    },
  };
}

const list = (text: string): string[] => text.split('|');

/** Sentence parts. They contain no digits and no words that a task asks about. */
const PARTS = [
  list(
    'Early in the week|After the rain|By late afternoon|Before the market opened|During the thaw|That autumn|As usual|Once the fog had lifted|Towards evening|In the dry season|A little later|Over the holiday|On the first cold morning|Without much fuss|Some days afterwards|While the tide was out',
  ).map((when) => `${when},`),
  list(
    'the council|a visiting surveyor|the night crew|an old neighbour|the harbour office|a group of students|the new tenant|the local paper|a retired teacher|the parish clerk|the youngest apprentice|a family from the coast|the rowing club|the caretaker|a travelling salesman|the committee',
  ),
  list(
    'looked over|asked about|argued about|made a sketch of|wrote a short account of|agreed to repair|walked out to see|complained about|took measurements of|offered to paint|raised money for|paid little attention to|drew up plans for|cleared a path to|spoke warmly of|lost interest in',
  ),
  list(
    'the footbridge|the lower meadow|the bandstand|a row of cottages|the ferry landing|the stone wall|the drainage ditch|the bus shelter|a disused barn|the public garden|the signal box|the boat shed|the cattle pens|the water tower|the old schoolhouse|the towpath',
  ),
  list(
    'near the river|behind the station|at the edge of town|beyond the common|across the valley|beside the canal|below the church|on the coast road',
  ),
];

const ENDINGS = list(
  '.|.|.|, but nothing came of it.|, and went home before dark.|, though the weather was against it.|, which surprised nobody.|, as had long been promised.|, and said so at the next meeting.|, while the others waited.',
);

function* prose(random: Random): Generator<string> {
  for (;;) {
    const sentence = PARTS.map((choices) => random.pick(choices)).join(' ');
    yield `${sentence}${random.pick(ENDINGS)}${random.below(6) === 0 ? '\n\n' : ' '}`;
  }
}

export const generatedFiller: Filler = { passages: prose, sample: prose };
