/** A request in no provider's format. Window assembly makes one, and a provider encodes it. */

import type { JsonSchema } from '../batch/brief.js';
import type { Effort } from './effort.js';
import type { Content } from './reply.js';
import type { Block } from './window.js';

export interface TextPart {
  type: 'text';
  blocks: Block[];
  /** Asks for everything up to here to be cached. */
  cached?: boolean;
}

export interface ResultPart {
  type: 'result';
  callId: string;
  text: string;
  failed: boolean;
  cached?: boolean;
}

/** An image or a PDF, which goes before the text of its message. */
export interface AttachmentPart {
  mediaType: string;
  /** In base64. */
  data: string;
  tokens: number;
  mostTokens: number;
}

export type Message =
  | { role: 'user'; parts: (TextPart | ResultPart)[]; attachments?: AttachmentPart[] }
  | { role: 'system'; parts: TextPart[] }
  | { role: 'assistant'; content: Content };

/** A tool as the model is told of it. A stint stores these, so the names cannot change. */
export interface ToolSpec {
  name: string;
  description: string;
  input_schema: { type: 'object'; [keyword: string]: unknown };
}

export interface CallSettings {
  model: string;
  maxTokens: number;
  /** The request goes in a shipment, where it cannot be streamed. */
  batched?: boolean;
}

export interface Prompt extends CallSettings {
  /** Left out, the request says nothing about thinking. */
  effort?: Effort;
  /** For the server to enforce, if it can. */
  schema?: JsonSchema;
  tools?: ToolSpec[];
  system?: TextPart;
  messages: Message[];
}
