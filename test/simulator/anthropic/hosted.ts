/** What Bedrock and Vertex have in common. */
import type { Caller } from '../caller.js';
import { type ErrorName, type ErrorReply, invalid } from '../errors.js';
import type { Reading } from '../protocol.js';
import { blocksOf, type MessagesRequest } from '../request.js';
import { readMessages } from './protocol.js';

const UNPAID: ErrorName[] = ['noCredit', 'ownSpendLimit', 'billing', 'spendCap', 'contractCap'];

/** A cloud has no credit to run out of: an account that does not pay loses its access. */
export function isUnpaid(error: ErrorReply): boolean {
  return UNPAID.some((name) => name === error.name);
}

/** `check` holds the cloud's own rules, which apply once the log has the request. */
export function readHosted(request: MessagesRequest, caller: Caller, check: () => void): Reading {
  const reading = readMessages(request, caller);
  return {
    ...reading,
    accept(options) {
      check();
      const blocks = request.messages
        .flatMap((turn) => blocksOf(turn.content))
        .flatMap((block) => (block.type === 'tool_result' ? blocksOf(block.content) : block));
      for (const block of blocks)
        if ('source' in block && (block.source.type === 'url' || block.source.type === 'file'))
          invalid(`${block.type}.source: type "${block.source.type}" is not supported on this platform.`);
      return reading.accept(options);
    },
  };
}
