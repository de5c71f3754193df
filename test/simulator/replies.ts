import type { BetaStopReason } from '@anthropic-ai/sdk/resources/beta/messages';
import type { RefusalStopDetails } from '@anthropic-ai/sdk/resources/messages';
import { type ErrorReply, errors } from './errors.js';

/** The last two exist only in Chat Completions, as finish reasons. */
type Stop = BetaStopReason | 'content_filter' | 'error';

export type ReplyBlock =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; name: string; input: unknown; id?: string }
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string };

/** The simulator adds the thinking block and the usage, and cuts the content at `max_tokens`. */
export interface MessageReply {
  kind: 'message';
  /** Default: the default answer. */
  content?: ReplyBlock[];
  /** Default: `tool_use` if the content calls a tool, otherwise `end_turn`. */
  stopReason?: Stop;
  stopDetails?: RefusalStopDetails;
  /** Replaces what the model would spend on thinking. Zero leaves out the block. */
  thinkingTokens?: number;
  /** Replaces parts of the usage. */
  usage?: object;
  /** Sends the content whole, however long. */
  ignoreMaxTokens?: boolean;
}

/** A failure that any route can suffer. */
export type Fault = ErrorReply | { kind: 'drop' } | { kind: 'stall' } | { kind: 'garbage'; body: string };

/** A message that breaks off half way: with an `error` event if there is an error, otherwise by a drop. */
export interface BrokenReply {
  kind: 'broken';
  error?: ErrorReply;
}

export type Reply = MessageReply | BrokenReply | Fault;

type MessageOptions = Omit<MessageReply, 'kind' | 'content'>;

function blocks(content: ReplyBlock[], options?: MessageOptions): MessageReply {
  return { kind: 'message', content, ...options };
}

function text(value: string, options?: MessageOptions): MessageReply {
  return blocks([{ type: 'text', text: value }], options);
}

/** What a script may return, apart from the HTTP errors in `errors`. */
export const reply = {
  blocks,
  text,
  json: (value: unknown, options?: MessageOptions): MessageReply => text(JSON.stringify(value), options),
  toolUse: (name: string, input: unknown, options?: MessageOptions): MessageReply =>
    blocks([{ type: 'tool_use', name, input }], options),
  /** A finished turn with no content at all. */
  empty: (): MessageReply => blocks([], { thinkingTokens: 0 }),
  /** The default answer, under any stop reason. */
  stop: (stopReason: Stop): MessageReply => ({ kind: 'message', stopReason }),
  /** Cut off after `partial`, or before any text when that is empty. */
  maxTokens: (partial = 'This answer is cut off in the mid'): MessageReply =>
    blocks(partial ? [{ type: 'text', text: partial }] : [], { stopReason: 'max_tokens' }),
  refusal: (category: RefusalStopDetails['category'] = 'general_harms'): MessageReply =>
    blocks([], {
      stopReason: 'refusal',
      stopDetails: { type: 'refusal', category, explanation: 'The request was declined.' },
      thinkingTokens: 0,
    }),
  /** Closes the connection with no reply. */
  drop: (): Fault => ({ kind: 'drop' }),
  /** Sends the headers of a 200, then nothing until the client gives up. */
  stall: (): Fault => ({ kind: 'stall' }),
  /** A 200 that claims to be what was asked for and is not. */
  garbage: (body = '<html><body>Welcome to the gateway</body></html>'): Fault => ({ kind: 'garbage', body }),
  /** An unstreamed call gets the error as its HTTP status. */
  streamError: (error: ErrorReply = errors.overloaded()): BrokenReply => ({ kind: 'broken', error }),
  /** An unstreamed call gets half of its body. */
  streamDrop: (): BrokenReply => ({ kind: 'broken' }),
};
