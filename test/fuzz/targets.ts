/** The parsers that Stint wrote itself, each with texts to start from. A target may throw only Stint's own errors. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { rankFailureLines } from '../../activities/agent/workspace/output/failure-lines.js';
import { markdownItems } from '../../core/agent/markdown-items.js';
import { hasUnsafeInteger, jsonIn, labelIn, withoutThinking } from '../../core/answers/extract.js';
import { parseQuery } from '../../core/search/query.js';
import { parseTime } from '../../core/search/time.js';
import { wordsOf } from '../../core/search/words.js';
import { citedIn, memberIds } from '../../core/steps/citations.js';
import { markdownText } from '../../core/text/markdown.js';
import { splitLines, splitText } from '../../core/windows/split.js';
import { htmlText } from '../../inputs/chats/html-text.js';
import { parseLocalTime } from '../../inputs/chats/local-time.js';
import { paragraphsOf, withEquations, withPageBreaks } from '../../inputs/documents/parsers/docx-xml.js';
import { readInputs } from '../../inputs/index.js';

interface Target {
  seeds: string[];
  parse(text: string, scratch: string): unknown;
}

const file =
  (name: string, pack = (text: string): string | Uint8Array => text) =>
  async (text: string, scratch: string) => {
    writeFileSync(join(scratch, name), pack(text));
    for await (const _ of readInputs([join(scratch, name)]).records);
  };
const lines = (...values: object[]) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

function workbook(sheet: string) {
  const parts = {
    '[Content_Types].xml': '<Types/>',
    'xl/workbook.xml': '<workbook><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels':
      '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.xml"/></Relationships>',
    'xl/worksheets/sheet1.xml': sheet,
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)])), {
    level: 0,
  });
}
const cell = (at: string, text: string) => `<c r="${at}" t="inlineStr"><is><t>${text}</t></is></c>`;

const node = (id: string, parent: string | null, role: string, text: string) => ({
  [id]: {
    id,
    parent,
    children: [],
    message: {
      id,
      author: { role },
      create_time: 1700000000,
      content: { content_type: 'text', parts: [text] },
    },
  },
});
const TIME = '2026-01-02T03:04:05Z';

export const TARGETS: Record<string, Target> = {
  csv: {
    seeds: [
      'id,text\n1,"A ""late"" parcel,\nagain"\n2,Torn\n',
      'Report\n\nsep=;\nId;Text;Sum\r\n1;Lost box;1,5\r\n',
    ],
    parse: file('in.csv'),
  },
  json: {
    seeds: ['{"meta":{"n":2},"items":[{"id":1,"text":"A \\"late\\" one"},{"id":2e3,"text":"B","tags":[1]}]}'],
    parse: file('in.json'),
  },
  jsonl: {
    seeds: [lines({ id: 1, text: 'Late' }, { id: 'b', text: 'Torn', more: { a: [1] } })],
    parse: file('in.jsonl'),
  },
  xlsx: {
    seeds: [
      `<worksheet><sheetData><row r="1">${cell('A1', 'id')}${cell('B1', 'text')}</row><row r="2"><c r="A2" s="0"><v>1.5</v></c>${cell('B2', 'Late')}</row><row r="3">${cell('B3', 'Torn')}</row></sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells></worksheet>`,
    ],
    parse: file('in.xlsx', workbook),
  },
  chatgpt: {
    seeds: [
      JSON.stringify([
        {
          id: 'c',
          title: 'T',
          current_node: 'b',
          mapping: {
            ...node('a', null, 'user', 'Why?'),
            ...node('b', 'a', 'assistant', 'See \ue200cite\ue202turn0\ue201 and 【1†x】'),
          },
        },
      ]),
    ],
    parse: file('conversations.json'),
  },
  'claude.ai': {
    seeds: [
      JSON.stringify([
        {
          uuid: 'c',
          name: 'T',
          chat_messages: [
            {
              uuid: 'm',
              sender: 'human',
              created_at: TIME,
              text: 'Hi',
              content: [{ type: 'text', text: 'Hi' }],
              attachments: [{ file_name: 'a', extracted_content: 'x' }],
            },
          ],
        },
      ]),
    ],
    parse: file('conversations.json'),
  },
  'claude code': {
    seeds: [
      lines(
        {
          type: 'user',
          uuid: 'a',
          parentUuid: null,
          sessionId: 's',
          timestamp: TIME,
          message: {
            role: 'user',
            content: '<system-reminder>x</system-reminder><command-name>/go</command-name> Fix it',
          },
        },
        {
          type: 'assistant',
          uuid: 'b',
          parentUuid: 'a',
          sessionId: 's',
          message: { role: 'assistant', content: [{ type: 'text', text: 'Done' }] },
        },
      ),
    ],
    parse: file('session.jsonl'),
  },
  codex: {
    seeds: [
      lines(
        { type: 'session_meta', timestamp: TIME, payload: { id: 's' } },
        {
          type: 'response_item',
          timestamp: TIME,
          payload: {
            type: 'message',
            role: 'user',
            content: [
              {
                type: 'input_text',
                text: '<environment_context>x</environment_context>\n## My request for Codex:\nFix it',
              },
            ],
          },
        },
      ),
    ],
    parse: file('rollout-1.jsonl'),
  },
  'chat html': {
    seeds: ['<p>A <b>late</b> &amp; torn<br>parcel</p><ul><li>one</li></ul><pre> x </pre>'],
    parse: htmlText,
  },
  'word xml': {
    seeds: [
      '<w:p><w:r><w:br w:type="page"/><w:lastRenderedPageBreak/><w:t xml:space="preserve">A</w:t></w:r><m:oMath><m:t>x</m:t></m:oMath></w:p>',
    ],
    parse: (xml) => paragraphsOf(withEquations(withPageBreaks(xml))),
  },
  checklist: {
    seeds: [
      '# Work\n\n## One\n- **Owner:** Ann\n- [ ] due: `today`\n\n```\n# no\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n1. Two\n   size: 3\n',
    ],
    parse(text) {
      try {
        return [markdownText(text), markdownItems(text, ['owner']), markdownItems(text, [])];
      } catch (error) {
        // Its caller makes its plain errors into Stint's own errors.
        if (!(error instanceof Error) || error.name !== 'Error') throw error;
      }
    },
  },
  reply: {
    seeds: [
      '<think>Hm.</think>\n```json\n{"a": [1, "b\\"", 12345678901234567890]}\n```',
      'The label is: **late**, not torn.',
    ],
    parse: (text) => [
      labelIn(withoutThinking(text, ''), ['late', 'torn']),
      hasUnsafeInteger(jsonIn(text) ?? ''),
    ],
  },
  citations: {
    seeds: ['[m1] Late [m2, m3] and [see](x)\n[m4] Torn'],
    parse: (text) => [citedIn(text), memberIds(text)],
  },
  query: {
    seeds: ['"late parcel" -torn foo_bar OR café’s 東京 a.b/c'],
    parse: (text) => [[...wordsOf(text)], parseQuery(text)],
  },
  time: {
    seeds: [TIME, 'Jan 2, 2026, 3:04:05 PM GMT+01:00'],
    parse: (text) => [parseTime(text), parseLocalTime(text)],
  },
  'test output': {
    seeds: [
      'FAILED a/b.py::test_c - AssertionError: 1 != 2\n  File "a.py", line 3\n    at f (a.js:1:2)\nerror[E1]: x\n',
    ],
    parse: (text) => rankFailureLines(text.split('\n')),
  },
  splitting: {
    seeds: ['One. Two!\n\nThree 😀 four\n'],
    parse: (text) => [splitText(text, 100), splitLines(text, 100)],
  },
};
