import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { assertSameText, checkJob, checkSpending, type Evidence, filesUnder } from './evidence.js';

export interface AgentEvidence extends Evidence {
  /** The workspace before the job. */
  before: Record<string, string>;
  /** The file, outside the workspace, to which the tool `post__send` adds a line. */
  sent: string;
}

interface Use {
  type: string;
  name: string;
  input: Record<string, string>;
}

const linesOf = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];

/** What follows `before` in a file, if a power cut can have left it of `line`: its start, with zeros for any bytes. */
function tornEnd(path: string, before: string, line: string): string | null {
  if (!existsSync(path)) return null;
  const end = readFileSync(path, 'utf8').slice(before.length);
  const isTorn =
    end.length <= line.length && [...end].every((byte, at) => byte === '\0' || byte === line[at]);
  return isTorn ? end : null;
}

/**
 * Throws unless a complete agent job kept every guarantee: each turn is a reply that the model gave, and the
 * workspace is what the turns' calls make of it, each taking effect once. It knows `write`, `edit`,
 * `post__send` and the command `echo WORD >> FILE`. Returns how many turns were bought twice.
 */
export async function checkAgent(evidence: AgentEvidence): Promise<number> {
  const { sql, folder } = evidence;
  const jobId = await checkJob(evidence);
  const calls = evidence.calls.filter((call) => call.request.tools !== undefined && call.content);
  const turns = await sql('select number, reply from stint.turns where job_id = $1 order by number', [jobId]);
  const actions = await sql('select * from stint.tool_calls where job_id = $1 order by turn, position', [
    jobId,
  ]);
  const files = new Map(Object.entries(evidence.before));
  const sent = linesOf(evidence.sent);
  const mail: string[] = [];
  const unused = [...calls];

  for (const [at, { number, reply }] of turns.entries()) {
    assert.equal(number, at + 1, 'The turns are not numbered from 1 with no gap.');
    const content: Use[] = JSON.parse(reply);
    const given = unused.findIndex((call) =>
      isDeepStrictEqual(JSON.parse(JSON.stringify(call.content)), content),
    );
    assert(given !== -1, `Turn ${number} is no reply of the model's.`);
    unused.splice(given, 1);

    for (const [place, { name, input }] of content.filter(({ type }) => type === 'tool_use').entries()) {
      const action = actions.shift();
      assert.deepEqual([action?.turn, action?.position, action?.state], [number, place + 1, 'done']);
      // A call that a crash cut short is reported as failed, and may have taken effect.
      const tookEffect = (isThere: boolean) => !action?.failed || isThere;
      const [, word, log] = (name === 'shell' && /^echo (\w+) >> (\S+)$/.exec(input.command)) || [];
      if (name === 'write' && !action?.failed) files.set(input.path, input.content);
      if (name === 'edit' && !action?.failed)
        files.set(input.path, files.get(input.path)?.replace(input.old, input.new) ?? '');
      if (name === 'post__send' && tookEffect(sent.includes(input.to))) mail.push(input.to);
      if (!log) continue;
      const [path, before] = [join(folder, log), files.get(log) ?? ''];
      const added = tookEffect(linesOf(path).includes(word))
        ? `${word}\n`
        : tornEnd(path, before, `${word}\n`);
      if (added !== null) files.set(log, before + added);
    }
  }

  assert.deepEqual(actions, [], 'The ledger has actions that no turn asked for.');
  assert.deepEqual(sent, mail, 'What was sent is not what the ledger says was sent.');
  assert.deepEqual(filesUnder(folder), [...files.keys()].sort());
  for (const [path, text] of files) assertSameText(path, readFileSync(join(folder, path), 'utf8'), text);
  await checkSpending(sql, jobId, calls);
  const { repeats = Number.POSITIVE_INFINITY } = evidence;
  assert(unused.length <= repeats, `${unused.length} turns were bought twice, of ${repeats} allowed.`);
  return unused.length;
}
