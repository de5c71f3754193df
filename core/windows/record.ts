import type { Question } from '../../schema/batch/question.js';
import type { Block } from '../../schema/calls/window.js';
import { shownText } from '../templates/template.js';

/** Wraps a record in tags. Values are not escaped, so tag names are chosen that no value closes. */
export function recordBlocks(question: Question, id?: string): Block[] {
  const { data, context } = question;
  if (data.length === 0 && context === null) return [];
  const closers = closersIn(`${shownText(question)}\n${context ?? ''}`);
  const unused = (name: string): string => {
    let tag = name;
    for (let copy = 2; closers.has(tag); copy++) tag = `${name}-${copy}`;
    return tag;
  };

  const outer = unused('record');
  const blocks: Block[] = [];
  let markup = id === undefined ? `<${outer}>\n` : `<${outer} id="${id}">\n`;
  const add = (name: string, block: Block): void => {
    blocks.push({ origin: 'markup', text: `${markup}<${unused(name)}>\n` }, block);
    markup = `\n</${unused(name)}>\n`;
  };
  if (context !== null) add('earlier_messages', { origin: 'context', text: context });
  for (const { name, value } of data) add(name, { origin: 'record', text: value });
  return [...blocks, { origin: 'markup', text: `${markup}</${outer}>\n` }];
}

function closersIn(text: string): Set<string | undefined> {
  return new Set(Array.from(text.matchAll(/<\/\s*([^\s<>]+)/g), (match) => match[1]?.toLowerCase()));
}
