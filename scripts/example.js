// Summarises the example messages, with Claude if there is a key and with the built-in summariser if not.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const hasKey = Boolean(process.env.ANTHROPIC_API_KEY?.trim());
const [model, out] = hasKey
  ? ['claude-haiku-5-5', 'stint-out/example']
  : ['extractive', 'stint-out/example-extractive'];
if (!hasKey) {
  console.log('ANTHROPIC_API_KEY is not set, so this uses --model extractive, the built-in summariser.');
  console.log('It picks the most telling sentence of each message. Set the key to have Claude write them.');
}

const args = ['run', 'examples/messages.jsonl', '--out', out, '--model', model];
console.log(`\n$ stint ${args.join(' ')}`);
// Ctrl-C is the command's to handle: it pauses the job.
process.on('SIGINT', () => {});
const { status } = spawnSync(process.execPath, ['dist/cli/main.js', ...args], { stdio: 'inherit' });
if (status === 0) {
  const summaries = `${out}/summaries/messages.jsonl.md`;
  console.log(`\n${summaries}:\n${readFileSync(summaries, 'utf8')}`);
  console.log(
    '`npm link` puts `stint` on your PATH. The services stop after 30 idle minutes, or on `stint down`.',
  );
}
process.exitCode = status ?? 1;
