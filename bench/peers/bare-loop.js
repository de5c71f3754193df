// The yardstick: the same requests through the same SDK, with nothing saved on the way.
import { concurrency, summarise, timed } from './harness.js';

await timed(async (texts) => {
  const queue = texts.entries();
  const answers = [];
  async function lane() {
    for (const [index, text] of queue) answers[index] = await summarise(text);
  }
  await Promise.all(Array.from({ length: concurrency }, lane));
  return answers;
});
