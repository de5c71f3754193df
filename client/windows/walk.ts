/** Every window of a job, in order, with only a stint or a page of records in memory. */

import type { Pass } from '../../db/batch/passes.js';
import { type CallKey, callsOfAgent, callsOfRecords, readCalls } from '../../db/calls/calls.js';
import { joinParts, type Outline } from '../../db/calls/outlines.js';
import { type Db, only } from '../../db/postgres/query.js';
import { type Layout, layOut } from '../../providers/sections.js';
import type { CallFacts } from '../../schema/calls/shown-window.js';
import { loadTexts } from './texts.js';

const PAGE_RECORDS = 250;

export interface TurnWindow extends Layout {
  turn: number;
  stint: number;
  /** The last is the one that was answered. */
  calls: CallFacts[];
}

export async function* turnWindows(db: Db, jobId: string): AsyncGenerator<TurnWindow> {
  const stints = new Map<number, { turn: number; keys: CallKey[] }[]>();
  let keys: CallKey[] = [];
  for (const { turn, stint, ...key } of await callsOfAgent(db, jobId)) {
    keys.push(key);
    if (turn === null || stint === null) continue;
    if (!stints.has(stint)) stints.set(stint, []);
    stints.get(stint)?.push({ turn, keys });
    keys = [];
  }

  for (const [stint, turns] of stints) {
    const stored = await readCalls(
      db,
      turns.flatMap((turn) => turn.keys),
    );
    const textsOf = await loadTexts(
      db,
      jobId,
      stored.map(({ part }) => part),
    );
    let outline: Outline = { frame: '', hashes: Buffer.alloc(0) };
    for (const { turn, keys } of turns) {
      const calls = stored.splice(0, keys.length);
      outline = joinParts([{ ...outline, shared: { frame: 0, blocks: 0 } }, only(calls.slice(-1)).part]);
      yield {
        turn,
        stint,
        calls: calls.map(({ facts }) => facts),
        ...layOut(outline.frame, textsOf(outline)),
      };
    }
  }
}

interface RecordWindows {
  index: number;
  /** One for each call that was made for it. */
  layouts: Layout[];
}

/** Records for which no call was made are left out. */
export async function* recordWindows(db: Db, jobId: string, pass: Pass): AsyncGenerator<RecordWindows> {
  const records = (await callsOfRecords(db, { jobId, pass })).filter(({ calls }) => calls.length > 0);
  const nameOf = ({ leaseId, number }: CallKey): string => `${leaseId} ${number}`;
  for (let from = 0; from < records.length; from += PAGE_RECORDS) {
    const page = records.slice(from, from + PAGE_RECORDS);
    const keys = new Map(page.flatMap(({ calls }) => calls.map((key) => [nameOf(key), key] as const)));
    const names = [...keys.keys()];
    const stored = (await readCalls(db, [...keys.values()])).map((call, at) => ({
      ...call,
      name: names[at],
    }));
    const layouts = new Map<string | undefined, Layout>();
    for (const job of new Set(stored.map(({ facts }) => facts.job))) {
      const own = stored.filter(({ facts }) => facts.job === job);
      const textsOf = await loadTexts(
        db,
        job,
        own.map(({ part }) => part),
      );
      for (const { name, part } of own) layouts.set(name, layOut(part.frame, textsOf(part)));
    }
    for (const { index, calls } of page)
      yield { index, layouts: calls.flatMap((key) => layouts.get(nameOf(key)) ?? []) };
  }
}
