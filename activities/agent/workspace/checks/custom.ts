import { messageOf } from '../../../../core/errors.js';
import { clip } from '../../../../core/text/clip.js';
import { CustomCodeTimeout, within } from '../../../custom/code.js';
import { outcomeOf } from '../output/outcome.js';
import { itemOf, required } from '../tools/custom.js';
import type { Outcome } from '../types.js';
import type { CheckContext, CheckOf } from './check.js';

/** Like a command that crashes, a check that throws has failed: the file that it reads may not be there yet. */
export async function checkCustom(
  { use: name }: CheckOf<'use'>,
  { workspace, policy, signal: outer }: CheckContext,
): Promise<Outcome> {
  const { root, sandbox, custom } = workspace;
  const check = required(custom?.workspaceChecks.get(name), `workspace check ${name}`);
  const failed = (kind: string, fault: string): Outcome =>
    outcomeOf('', clip(`Error: ${fault}`, sandbox.maxOutput), { class: kind, retry: 'no' });
  try {
    const fault = await within(check, outer, (signal) =>
      check.run({ workspace: root, item: itemOf(policy), signal }),
    );
    return fault === null ? outcomeOf('', '') : failed('unmet', fault);
  } catch (error) {
    outer?.throwIfAborted();
    return failed(error instanceof CustomCodeTimeout ? 'timeout' : 'crashed', messageOf(error));
  }
}
