// Builders for the shapes that each assistant exports.

const START = Date.UTC(2026, 0, 1) / 1000;
export const at = (second: number) => new Date((START + second) * 1000).toISOString();

export type GptNode = [id: string, parent: string | null, role: string, text: string, extra?: object];

export function gpt(id: string, nodes: GptNode[], extra: object = {}) {
  const mapping = nodes.map(([node, parent, role, text, more], n) => {
    const content = { content_type: 'text', parts: [text] };
    return [node, { parent, message: { author: { role }, create_time: START + n, content, ...more } }];
  });
  return {
    conversation_id: id,
    title: `About ${id}`,
    create_time: START,
    mapping: Object.fromEntries(mapping),
    ...extra,
  };
}

/** One branch of turns, the user's first. */
export const gptTalk = (id: string, ...texts: string[]) =>
  gpt(
    id,
    texts.map((text, n) => [`${id}-${n}`, n ? `${id}-${n - 1}` : null, n % 2 ? 'assistant' : 'user', text]),
  );

export const claudeMessage = (uuid: string, sender: string, text: string, extra: object = {}) => ({
  uuid,
  sender,
  text,
  content: [{ type: 'text', text }],
  ...extra,
});

export const claude = (messages: unknown[], extra: object = {}) => ({
  uuid: 'chat-1',
  name: 'Bread',
  chat_messages: messages,
  ...extra,
});

export const activity = (title: string, second: number, reply?: string, chat?: string) => ({
  header: 'Gemini Apps',
  products: ['Gemini Apps'],
  title,
  time: at(second),
  safeHtmlItem: reply === undefined ? undefined : [{ html: reply }],
  details: chat === undefined ? undefined : [{ url: `https://gemini.google.com/app/${chat}` }],
});

export const card = (body: string, { product = 'Gemini Apps', chat = '' } = {}) =>
  `<div class="outer-cell mdl-cell"><div class="mdl-grid"><div class="header-cell"><p>${product}<br></p></div>` +
  `<div class="content-cell mdl-cell">${body}</div><div class="content-cell"></div>` +
  `<div class="content-cell"><b>Products:</b><br>${chat && `<a href="https://gemini.google.com/app/${chat}">link</a>`}</div></div></div>`;

export const page = (...cards: string[]) =>
  `<html><head><style>.outer-cell { margin: 0 }</style></head><body>${cards.join('')}</body></html>`;

const line = (type: string, uuid: string, parentUuid: string | null, message: object, extra: object) => ({
  type,
  uuid,
  parentUuid,
  sessionId: 's1',
  timestamp: at(Number(uuid.replace(/\D/g, '').slice(-4))),
  message: { role: type, ...message },
  ...extra,
});

export const user = (uuid: string, parent: string | null, content: unknown, extra: object = {}) =>
  line('user', uuid, parent, { content }, extra);

export const assistant = (
  uuid: string,
  parent: string | null,
  content: unknown,
  extra: object = {},
  id = uuid,
) =>
  line(
    'assistant',
    uuid,
    parent,
    { id, content: typeof content === 'string' ? [{ type: 'text', text: content }] : content },
    extra,
  );

export const codex = (type: string, payload: object, second = 0) => ({
  timestamp: at(second),
  type,
  payload,
});

export const item = (role: string, ...texts: string[]) =>
  codex('response_item', {
    type: 'message',
    role,
    content: texts.map((text) => ({ type: 'input_text', text })),
  });
