import type { ChatFile } from '../chats/formats.js';
import { geminiConversations } from '../chats/gemini.js';
import { firstBytes, Unreadable } from '../files/file.js';
import {
  type Candidate,
  type Content,
  HEAD_SIZE,
  PAGE_EXTENSION,
  TABLE_EXTENSION,
  TEXT_EXTENSIONS,
} from './reader.js';

const OPENS_PAGE = /^(\s|<\?xml[^<>]*>|<!--[^<>]*-->)*<(!doctype html|html)[\s>]/i;
const OPENS_FRAGMENT = /^<(head|body|div)[\s>]/i;

/** Reads a saved web page, or the HTML form of Gemini's activity. */
export async function readHtml(candidate: Candidate): Promise<Content | undefined> {
  const { file, extension, reading, decode } = candidate;
  const namedPage = PAGE_EXTENSION.test(extension);
  // A page declares its own encoding, so it is not decoded here as other text is.
  const head = namedPage ? (await firstBytes(file, HEAD_SIZE)).toString() : (await decode()).head;
  if (!namedPage && !OPENS_PAGE.test(head) && !OPENS_FRAGMENT.test(head)) return undefined;
  if (/<div[^<>]*\bouter-cell\b/.test(head) && /\b(header|content)-cell\b/.test(head)) {
    const { text } = await decode();
    const { htmlActivities } = await import('../chats/gemini-html.js');
    const chat: ChatFile = {
      format: 'gemini',
      conversations: (attachments) =>
        geminiConversations(htmlActivities(text(), reading), reading, attachments),
    };
    return { kind: 'chat', format: chat.format, chat };
  }
  if (
    /\bvar jsonData\b/.test(head) &&
    (file.path.endsWith('/chat.html') || head.includes('ChatGPT Data Export'))
  ) {
    const remedy = 'Name conversations.json, or the whole zip.';
    throw new Unreadable(file.source, "ChatGPT's second copy of its chats", remedy);
  }
  if (TABLE_EXTENSION.test(extension)) {
    const remedy =
      'If it was downloaded, check that the download worked. To read it as a page, rename it to .html.';
    throw new Unreadable(file.source, 'a web page, not a table', remedy);
  }
  // Source code, such as a .vue or .php file, can open like a page.
  const isPage =
    extension === '' || (file.named && OPENS_PAGE.test(head) && !TEXT_EXTENSIONS.includes(extension));
  return namedPage || isPage ? { kind: 'document', format: 'html' } : undefined;
}
