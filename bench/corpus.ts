import { appendFileSync, writeFileSync } from 'node:fs';

const WORDS = `the a of to and in that is for on with parcel depot driver route invoice customer delay morning
  address label weight refund order warehouse scanned missing arrived please check before after`.split(/\s+/);

/** Seeded messages with the lengths of real chat: a median near 230 characters, and a long tail. The first `copies` are alike. */
export function writeCorpus(path: string, count: number, { copies = 0 } = {}): void {
  let state = 1;
  const random = (): number => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const line = (index: number): string => {
    if (index < copies) return `${JSON.stringify({ id: `m${index}`, text: WORDS.join(' ') })}\n`;
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const length = Math.min(1700, Math.ceil(38 * Math.exp(1.3 * normal)));
    const words = Array.from({ length }, () => WORDS[Math.floor(random() * WORDS.length)]);
    return `${JSON.stringify({ id: `m${index}`, text: `Message ${index}: ${words.join(' ')}.` })}\n`;
  };
  writeFileSync(path, '');
  for (let from = 0; from < count; from += 10_000) {
    const lines = Array.from({ length: Math.min(10_000, count - from) }, (_, offset) => line(from + offset));
    appendFileSync(path, lines.join(''));
  }
}
