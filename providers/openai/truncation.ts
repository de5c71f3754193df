/** Catches a server that cuts a long prompt and answers as if it had read it all, as Ollama does. */
import QuickLRU from 'quick-lru';
import { sha256 } from '../../core/hash.js';
import { count, sum } from '../../core/text/counts.js';
import { bytesOf } from '../../core/windows/size.js';
import type { Completion, Reply } from '../../schema/calls/reply.js';
import type { Block, Origin, Window } from '../../schema/calls/window.js';
import { isHosted } from './credentials.js';
import { contentIn } from './encode.js';

/**
 * Tokenizers split text into such pieces before they merge, so each is at least a token. Chinese and Japanese have
 * no spaces, and few of their tokens are longer than six characters.
 */
const PIECE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,6}|\p{L}[\p{L}\p{M}'’]*|\p{N}{1,3}|(?<![^\s\p{L}\p{N}])[^\s\p{L}\p{N}]+(?=\s)/gu;
/** Leaves room for a tokenizer that merges across pieces. */
const MARGIN = 0.9;
/** No context is so small that it would cut a shorter prompt. */
const LEAST_BYTES = 2048;
const LEAST_CONTEXT = 2048;
/** The blocks that differ between two attempts at a record, or two turns of a stint. */
const CHANGING: Origin[] = ['instruction', 'markup', 'reply', 'result', 'next', 'rules'];

const REMEDY = "raise the server's context size (OLLAMA_CONTEXT_LENGTH in Ollama)";

export function leastTokens(text: string): number {
  return Math.floor(MARGIN * (text.match(PIECE)?.length ?? 0));
}

/** Leaves out what an honest chat template may drop: tools, call ids, and the reasoning in earlier replies. */
function certainText({ origin, text }: Block): string {
  if (origin !== 'reply') return ['tools', 'markup', 'attachment'].includes(origin) ? '' : text;
  const inputs = contentIn(JSON.parse(text))?.flatMap(({ input }) => Object.values(input ?? {})) ?? [];
  return inputs.filter((value) => typeof value === 'string').join(' ');
}

/** Returns a function that turns the answer to a prompt that was cut into a failure. */
export function truncationCheck(endpoint: string): (window: Window, reply: Completion) => Reply {
  /** The size in bytes of each prompt whose count was a usual context size. */
  const suspects = new QuickLRU<string, number>({ maxSize: 10_000 });
  return (window, reply) => {
    const read = reply.usage.input + reply.usage.cacheRead + reply.usage.cacheWrite;
    const bytes = bytesOf(window);
    if (read === 0 || bytes < LEAST_BYTES) return reply;
    const cut = (had: string): Reply => ({
      kind: 'rejected',
      cause: 'too-long',
      maybeBilled: true,
      message: `the server cut the prompt: it read ${count(read)} tokens of ${had}; ${REMEDY}`,
    });
    const least = sum(window.blocks, (block) => leastTokens(certainText(block)));
    if (read < least) return cut(`at least ${count(least)}`);

    const isContextSize = [read, read + 1].some(
      (size) => size >= LEAST_CONTEXT && Number.isInteger(Math.log2(size)),
    );
    if (!isContextSize || isHosted(endpoint)) return reply;
    // It may be chance. The next attempt has another length, so the same count again is proof.
    const fixed = window.blocks.filter(({ origin }) => !CHANGING.includes(origin));
    const key = sha256(JSON.stringify([window.model, read, fixed])).toString('hex');
    if ((suspects.get(key) ?? bytes) !== bytes) return cut('each of two prompts of different lengths');
    suspects.set(key, bytes);
    const stopDetail = `the server may have cut the prompt at ${count(read)} tokens; ${REMEDY}`;
    return { ...reply, stopReason: 'other', stopDetail };
  };
}
