import { writeFileSync } from 'node:fs';

const WORDS = `the a of to and in that is for on with parcel depot driver route invoice customer delay morning
  address label weight refund order warehouse scanned missing arrived please check before after`.split(/\s+/);

/** Seeded messages with the lengths of real chat: a median near 230 characters, and a long tail. */
export function writeCorpus(path: string, count: number): void {
  let state = 1;
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const lines = Array.from({ length: count }, (_, index) => {
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const length = Math.min(1700, Math.ceil(38 * Math.exp(1.3 * normal)));
    const words = Array.from({ length }, () => WORDS[Math.floor(random() * WORDS.length)]);
    return `${JSON.stringify({ id: `m${index}`, text: `Message ${index}: ${words.join(' ')}.` })}\n`;
  });
  writeFileSync(path, lines.join(''));
}
