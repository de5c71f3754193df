/**
 * Which of the agent's commands get the real secret files. The rest get a placeholder, since redaction would miss a
 * secret that a command has encoded.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Check } from '../../../../schema/agent/checks.js';
import { SECRET_RULE } from './files.js';

const TEST_RUNNER =
  /^((npm|pnpm|yarn|bun)( run)? test|(npx )?(jest|vitest|mocha)|node --test|((uv|poetry) run )?(python3? -m )?(pytest|unittest)|(go|cargo|make|mvn|dotnet|deno|\.\/gradlew) test|(bundle exec )?rspec)\b/;
/** Arguments, and a pipe that only shortens the output. */
const HARMLESS_REST =
  /^(:[\w:-]+)?( +([\w./=:@*,-]+|"[\w .:-]*"|'[\w .:*-]*'))*( +2>&1)?( *\| *(head|tail)[ \w-]*)?$/;

export function isTestCommand(command: string, checks: readonly Check[]): boolean {
  const bare = command.trim().replace(/^(cd [\w./-]+ *&& *)?(\w+=[\w.-]* +)*/, '');
  const starts = [
    ...checks.flatMap((check) => ('run' in check ? [check.run] : [])),
    ...(TEST_RUNNER.exec(bare)?.slice(0, 1) ?? []),
  ];
  return [command.trim(), bare].some((text) =>
    starts.some((start) => text.startsWith(start) && HARMLESS_REST.test(text.slice(start.length))),
  );
}

export function placeholderFileIn(state: string): string {
  const path = join(state, 'secret-stand-in');
  writeFileSync(path, `# This is a stand-in for the file. ${SECRET_RULE}\n`);
  return path;
}
