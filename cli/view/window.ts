import type { WindowHeading } from '../../client/windows/diff.js';
import { readable } from '../../client/windows/sections.js';
import { clip } from '../../core/text/clip.js';
import { dollarText } from '../../core/text/money.js';
import type { CallFacts, Section, ShownWindow } from '../../schema/calls/shown-window.js';
import { colors, plain } from '../output.js';
import { columns, count, counted, indent } from './text.js';

const MOST_CALLS = 8;
/** What the other columns of the table take. */
const BESIDE_PREVIEW = 42;

/** Keeps tabs, which `plain` alone would not. */
export function shown(text: string): string {
  return text.replaceAll('\r\n', '\n').split('\t').map(plain).join('\t');
}

export function placeText({ job, unit, number, stint, revision, call, calls }: WindowHeading): string {
  const details = [
    stint !== null && `stint ${stint}`,
    revision !== null && `revision ${revision}`,
    calls.length > 1 && `call ${call} of ${calls.length}`,
  ].filter(Boolean);
  return `${unit} ${number} of job ${job}${details.length > 0 ? ` (${details.join(', ')})` : ''}`;
}

export function windowText(window: ShownWindow, whole: boolean): string {
  const heading = colors.bold(`The window of ${placeText(window)}`);
  const body = whole ? window.sections.map(sectionText).join('\n') : sectionTable(window);
  return `${heading}\n${indent(columns(factsOf(window)))}\n\n${body}`;
}

function factsOf(window: ShownWindow): string[][] {
  const { job, unit, number, duplicateOf, records, call, calls, request, tokens } = window;
  const own = calls[call - 1] as CallFacts;
  const { input, cacheRead, cacheWrite, output } = own.usage;
  const all = input + cacheRead + cacheWrite;
  const byEndpoint = `; the endpoint counted ${count(all)}, and read ${count(cacheRead)} from its cache`;
  const outcomes = calls.map(
    ({ outcome }, at) => `${unit === 'group' ? 'g' : ''}${number}:${at + 1} ${outcome}`,
  );
  if (outcomes.length > MOST_CALLS) outcomes.splice(MOST_CALLS - 2, outcomes.length - MOST_CALLS + 1, '…');
  const facts: (false | [string, string])[] = [
    ['Model', String(request.model)],
    ['Size', `about ${counted(tokens, 'token')}${all > 0 ? byEndpoint : ''}`],
    [
      'Outcome',
      `${own.outcome}, ${counted(output, 'token')}${own.dollars ? `, ${dollarText(own.dollars)}` : ''}, at ${own.time}`,
    ],
    calls.length > 1 && ['Calls', outcomes.join(', ')],
    duplicateOf !== null && ['Duplicate', `of ${unit} ${duplicateOf}, whose call answered both`],
    own.job !== job && ['Reused', `from job ${own.job}, which made the call`],
    records.length > 1 && [
      'Packed',
      `with others, ${count(records.length)} in all: ${clip(records.join(', '), 60)}`,
    ],
  ];
  return facts.filter((fact) => fact !== false).map(([name, text]) => [name, plain(text)]);
}

function sectionTable({ sections }: ShownWindow): string {
  const width = Math.max(30, (process.stdout.columns ?? 110) - BESIDE_PREVIEW);
  const rows = sections.map((section) => [
    section.role,
    section.origin,
    count(section.tokens),
    section.breakpoint ? 'cache' : '',
    clip(plain(readable(section).slice(0, 2000).replace(/\s+/g, ' ').trim()), width),
  ]);
  const [heading = '', ...lines] = columns([['Role', 'Origin', 'Tokens', '', 'Begins'], ...rows], [2]).split(
    '\n',
  );
  const key =
    '"cache": the request asks for everything up to there to be cached. --text shows every section whole.';
  return [colors.dim(heading), ...lines, '', colors.dim(key)].join('\n');
}

function sectionText(section: Section): string {
  const { role, origin, tokens, breakpoint } = section;
  const label = `── ${role}: ${origin}, ${counted(tokens, 'token')}${breakpoint ? ', cached to its end' : ''}`;
  return `${colors.cyan(label)}\n${shown(readable(section).replace(/^\n+|\n+$/g, ''))}`;
}
