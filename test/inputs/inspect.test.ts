import { expect } from 'vitest';
import { png } from '../support/png.js';
import { test } from '../support/product.js';

test('inspect shows what would be submitted and what was skipped, and starts no service', async ({
  user,
}) => {
  user.write('in/tickets.csv', 'Ticket ID;Body\r\n007;"Two\r\nlines \u001b[31m"\r\n;\r\n');
  user.write('in/photo.png', Buffer.from('89504e470d0a1a0a0000000d', 'hex'));
  const { code, stdout, stderr } = await user.stint('inspect in - --json', {}, '{"text": "piped"}\n');

  expect(code).toBe(0);
  const unknown = { conversation: null, role: null, time: null };
  const text = expect.stringMatching(/^Two\r?\nlines /);
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    {
      index: 0,
      id: '007',
      source: 'tickets.csv',
      ...unknown,
      text,
      fields: { 'Ticket ID': '007', Body: text },
    },
    { index: 1, id: null, source: 'stdin', ...unknown, text: 'piped', fields: { text: 'piped' } },
  ]);
  expect(stderr).toMatch(
    /text from "Body", id from "Ticket ID" \(guessed\).*Skipped\n +1 +empty row.*Not read\n +photo\.png/s,
  );
  expect((await user.stint('inspect in')).stdout).toBe('[0] 007: Two lines \ufffd[31m\n');

  user.write('empty.jsonl', '');
  expect(await user.stint('inspect empty.jsonl --json')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('empty'),
  });
  expect((await user.stint('down --json')).json).toEqual({ stopped: false });
});

test('inspect describes an attachment, and names a document that cannot be read', async ({ user }) => {
  user.write('a.png', png(3, 2));
  user.write('b.pdf', 'Access denied');
  const { stdout, stderr } = await user.stint('inspect a.png b.pdf --json');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { attachment: { mediaType: 'image/png', bytes: png(3, 2).length, width: 3, height: 2 } },
    { text: '', error: expect.stringContaining('b.pdf is a truncated or damaged PDF') },
  ]);
  expect(stderr).toContain('Warning: b.pdf is');
});
