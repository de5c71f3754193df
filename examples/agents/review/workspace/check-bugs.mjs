// Passes if BUGS.md lists at least one bug, and each has an id of its own and quotes a real line of src/.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

const entries = existsSync('BUGS.md') ? readFileSync('BUGS.md', 'utf8').split(/^## /m).slice(1) : [];
const sources = readdirSync('src').map((name) => `src/${name}`);
const problems = entries.length === 0 ? ['BUGS.md lists no bugs.'] : [];
const ids = new Set();

for (const entry of entries) {
  const field = (name) => new RegExp(`^- ${name}: (.+)$`, 'm').exec(entry)?.[1].trim() ?? '';
  const [id, file, line, code] = ['Id', 'File', 'Line', 'Code'].map(field);
  const title = entry.split('\n')[0];
  if (!/^B\d+$/.test(id) || ids.has(id)) problems.push(`"${title}" needs an Id of its own, such as B1.`);
  ids.add(id);
  const actual = sources.includes(file) ? readFileSync(file, 'utf8').split('\n')[line - 1]?.trim() : '';
  if (!actual) problems.push(`"${title}" needs a File in src/ and a Line of code in it.`);
  else if (code.replaceAll('`', '').trim() !== actual) problems.push(`"${title}" misquotes ${file}:${line}.`);
}

for (const problem of problems) console.log(`Error: ${problem}`);
process.exitCode = problems.length === 0 ? 0 : 1;
