import type { ContentBlock, Message, RawContentBlockDelta } from '@anthropic-ai/sdk/resources/messages';

const PIECES_PER_BLOCK = 4;

export function event(type: string, data: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;
}

/** Splits between characters, never inside a surrogate pair. */
export function pieces(text: string): string[] {
  const size = Math.ceil(text.length / PIECES_PER_BLOCK);
  const result: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + size + ((text.codePointAt(start + size - 1) ?? 0) > 0xffff ? 1 : 0);
    result.push(text.slice(start, end));
    start = end;
  }
  return result;
}

function unfold(block: ContentBlock): { start: ContentBlock; deltas: RawContentBlockDelta[] } {
  switch (block.type) {
    case 'text':
      return {
        start: { ...block, text: '' },
        deltas: pieces(block.text).map((text) => ({ type: 'text_delta', text })),
      };
    case 'tool_use':
      return {
        start: { ...block, input: {} },
        deltas: pieces(JSON.stringify(block.input)).map((json) => ({
          type: 'input_json_delta',
          partial_json: json,
        })),
      };
    case 'thinking':
      return {
        start: { ...block, thinking: '', signature: '' },
        deltas: [
          ...pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta' as const, thinking })),
          { type: 'signature_delta', signature: block.signature },
        ],
      };
    default:
      return { start: block, deltas: [] };
  }
}

/** The server-sent events that stream a message. */
export function eventsOf(message: Message): string[] {
  const { stop_reason, stop_sequence, stop_details, container, usage } = message;
  const opening: Message = {
    ...message,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: { ...usage, output_tokens: Math.min(1, usage.output_tokens), output_tokens_details: null },
  };
  const { cache_creation, service_tier, inference_geo, speed, ...closingUsage } = usage;
  return [
    event('message_start', { message: opening }),
    event('ping'),
    ...message.content.flatMap((block, index) => {
      const { start, deltas } = unfold(block);
      return [
        event('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ];
    }),
    event('message_delta', {
      delta: { stop_reason, stop_sequence, stop_details, container },
      usage: closingUsage,
    }),
    event('message_stop'),
  ];
}

/** The events up to and including the first piece of the answer. */
export function openingEventsOf(message: Message): string[] {
  const events = eventsOf(message);
  const first = events.findIndex((each) => /"type":"(text|input_json)_delta"/.test(each));
  return events.slice(0, first < 0 ? -2 : first + 1);
}
