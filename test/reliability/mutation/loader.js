// Given to --import, this edits the product's modules as they are loaded. No file is changed.
import { appendFileSync } from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const { source: pattern, flags, replacement, witness } = JSON.parse(process.env.MUTATION);
if (isMainThread) register(import.meta.url);

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!loaded.source || /\/(node_modules|test)\//.test(url)) return loaded;
  const text = loaded.source.toString();
  const source = text.replace(new RegExp(pattern, flags), replacement);
  if (source !== text) appendFileSync(witness, `${url}\n`);
  return { ...loaded, source };
}
