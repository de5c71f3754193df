import type { ChatFile } from '../chats/formats.js';
import { geminiConversations } from '../chats/gemini.js';
import { Unreadable } from '../files/file.js';
import { type Candidate, type Content, TEXT_EXTENSIONS } from './reader.js';

/** Reads the HTML form of Gemini's activity, and refuses other web pages unless they are named as text. */
export async function readHtml({
  file,
  extension,
  reading,
  decode,
}: Candidate): Promise<Content | undefined> {
  const { head, text } = await decode();
  if (!/^<(!doctype html|html|head|body|div)[\s>]/i.test(head) && !/^html?$/.test(extension))
    return undefined;
  if (/<div[^<>]*\bouter-cell\b/.test(head)) {
    const { htmlActivities } = await import('../chats/gemini-html.js');
    const chat: ChatFile = {
      format: 'gemini',
      conversations: (attachments) =>
        geminiConversations(htmlActivities(text(), reading), reading, attachments),
    };
    return { kind: 'chat', format: chat.format, chat };
  }
  if (TEXT_EXTENSIONS.includes(extension)) return undefined;
  const [what, remedy] = head.includes('jsonData')
    ? ["ChatGPT's second copy of its chats", 'Name conversations.json, or the whole zip.']
    : ['a web page', "The only HTML that Stint reads is Gemini's activity; save it as text."];
  throw new Unreadable(file.source, what, remedy);
}
