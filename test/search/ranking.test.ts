import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scoreTexts } from '../../core/search/bm25.js';
import { PostingsWriter, packLength, readPostings, unpackLength } from '../../core/search/postings.js';
import { listedTerms, parseQuery, scoredTerms, withoutOperators } from '../../core/search/query.js';
import { bestPositions, rank } from '../../core/search/ranking.js';
import { linksOf, SEGMENT_RECORDS, SegmentBuilder } from '../../core/search/segment.js';
import { nearestTerms } from '../../core/search/spelling.js';
import { cosinesWith, DIMENSIONS, packVector } from '../../core/search/vectors.js';
import { wordsOf } from '../../core/search/words.js';

test('postings are read as they were written', () => {
  const entry = fc.tuple(
    fc.nat(SEGMENT_RECORDS - 1),
    fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 65_535 })),
  );
  fc.assert(
    fc.property(fc.uniqueArray(entry, { selector: ([offset]) => offset }), (entries) => {
      const sorted = entries.toSorted(([a], [b]) => a - b);
      const writer = new PostingsWriter();
      for (const [offset, count] of sorted) writer.add(offset, count);
      const starts = [0, 1_000_000];
      const { positions, counts } = readPostings(starts.map((start) => ({ start, bytes: writer.bytes() })));
      expect([...positions].map((position, at) => [position, counts[at]])).toEqual(
        starts.flatMap((start) => sorted.map(([offset, count]) => [start + offset, count])),
      );
    }),
  );
  for (const words of [0, 63, 64, 100, 5000, 200_000])
    expect(Math.abs(unpackLength(packLength(words)) - words)).toBeLessThanOrEqual(0.025 * words);
});

test('the best positions are those that a full sort gives', () => {
  const score = fc.constantFrom(-Infinity, -1, 0, 1, 2, 3);
  fc.assert(
    fc.property(fc.array(score, { size: 'medium' }), fc.integer({ min: 1, max: 12 }), (scores, count) => {
      const sorted = [...scores.keys()]
        .filter((at) => scores[at] > -Infinity)
        .sort((a, b) => scores[b] - scores[a]);
      expect(bestPositions(Float32Array.from(scores), count)).toEqual(sorted.slice(0, count));
    }),
  );
});

test('a score is BM25, or its standardised sum with the cosine, plus 0.3 of each neighbour', async () => {
  const message = fc.record({
    conversation: fc.constantFrom('x', 'y'),
    words: fc.array(fc.constantFrom('red', 'green', 'blue', 'grey'), { minLength: 1, maxLength: 8 }),
    cosine: fc.integer({ min: 1, max: 4 }).map((quarters) => quarters / 4),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(message, { minLength: 2 }), fc.boolean(), async (messages, similar) => {
      const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
      const standard = (values: number[]) => {
        const spread = Math.sqrt(mean(values.map((value) => (value - mean(values)) ** 2)));
        return values.map((value) => (spread < 1e-9 ? 0 : (value - mean(values)) / spread));
      };
      const meanLength = mean(messages.map(({ words }) => words.length));
      const bm25 = messages.map(({ words }) =>
        ['red', 'blue'].reduce((sum, term) => {
          const count = words.filter((word) => word === term).length;
          const holders = messages.filter((other) => other.words.some((word) => word === term)).length;
          const idf = Math.log((messages.length + 1) / (holders + 0.5));
          return sum + (idf * count * 2.2) / (count + 0.3 + (0.9 * words.length) / meanLength);
        }, 0),
      );
      const texts = messages.map(({ words }) => words.join(' '));
      expect(scoreTexts('Reds, blue?', texts)).toEqual(bm25.map((score) => expect.closeTo(score, 6)));
      const cosines = messages.map(({ cosine }) => cosine);
      const own = similar ? standard(bm25).map((score, at) => score + standard(cosines)[at]) : bm25;

      const builder = new SegmentBuilder(async () => {});
      // A summary that repeats the text must change nothing.
      for (const { words } of messages)
        await builder.add({ speaker: '', title: '', summary: words[0], text: words.join(' ') });
      const query = parseQuery('reds blue');
      const postings = scoredTerms(query).map((term) => {
        const bytes = new Map(builder.postings()).get(term) ?? Buffer.alloc(0);
        return [term, readPostings([{ start: 0, bytes }])] as const;
      });
      const every = new Uint8Array(messages.length).fill(1);
      const links = Uint8Array.from(
        linksOf(messages.map(({ conversation }) => ({ conversation, source: '', role: null }))),
      );
      const collection = { lengths: Uint8Array.from(builder.lengths), links, inScope: every, allowed: every };
      const { scores } = rank(
        query,
        collection,
        new Map(postings),
        similar ? Float32Array.from(cosines) : undefined,
      );

      for (const [at, { conversation }] of messages.entries()) {
        const thread = [...messages.keys()].filter((other) => messages[other].conversation === conversation);
        const beside = (step: number) => own[thread[thread.indexOf(at) + step]] ?? 0;
        const isHit = similar || bm25[at] > 0 || bm25[thread[thread.indexOf(at) - 1]] > 0;
        const expected = isHit ? own[at] + 0.3 * (beside(-1) + beside(1)) : -Infinity;
        expect(scores[at]).toBeCloseTo(expected, 3);
      }
    }),
    { seed: 1 },
  );
});

test('a packed vector keeps its direction', () => {
  const vector = Float32Array.from({ length: DIMENSIONS }, (_, at) => Math.sin(at) / 20);
  const packed = Buffer.concat([
    packVector(vector),
    packVector(vector.map((value) => -value)),
    Buffer.alloc(DIMENSIONS),
  ]);
  expect([...cosinesWith(vector, packed)]).toEqual([expect.closeTo(1, 3), expect.closeTo(-1, 3), Number.NaN]);
});

test('a question has no operators', () => {
  expect(parseQuery(withoutOperators('Does "rm -rf" need --force or "-f"?'))).toMatchObject({
    required: [],
    excluded: [],
  });
});

test('a misspelt word is nearest to the stem of the word that was meant', () => {
  const terms = [...wordsOf('baked bakery documentation postgres tea the офисе')].map(({ stem }) => stem);
  const nearest = [...wordsOf('bakrey documentaiton postgers hte афисе walrus')].map((word) =>
    nearestTerms(word, terms),
  );
  expect(nearest).toEqual([['bakeri'], ['document'], ['postgr'], ['the'], ['офисе'], []]);
});

test('a record is listed under every term that any run of its words is looked up by', async () => {
  const unit = fc.constantFrom('to', 'be', 'Running', 'é', '猫', '京', 'c++', '🚀', ' ', ' ', '\n', '-', '.');
  await fc.assert(
    fc.asyncProperty(
      fc.string({ unit, size: 'medium' }),
      fc.constantFrom('text', 'summary'),
      async (text, field) => {
        const builder = new SegmentBuilder(async () => {});
        await builder.add({ speaker: 'Be', title: '', text: 'to', summary: '', [field]: text });
        const listed = builder.postings().map(([term]) => term);
        expect(listed).toEqual(
          expect.arrayContaining(listedTerms({ words: [...wordsOf(text)], exact: true })),
        );
      },
    ),
  );
});
