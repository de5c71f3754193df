import { type Layout, settingsOf } from '../../providers/sections.js';
import type { Place, ShownWindow } from '../../schema/calls/shown-window.js';
import type { Json } from '../../schema/json.js';
import type { Session } from '../session.js';
import { type Comparison, compare } from './compare.js';
import { readWindow } from './read.js';

export type WindowHeading = Omit<ShownWindow, 'sections' | 'request'>;

export interface WindowDiff extends Comparison {
  before: WindowHeading;
  after: WindowHeading;
}

/** Compares two windows, of one job or of two. `job` is an id. */
export async function diffWindows(
  session: Session,
  from: Place & { job: string },
  to: Place & { job: string },
): Promise<WindowDiff> {
  const [before, old] = split(await readWindow(session, from.job, from));
  const [after, fresh] = split(await readWindow(session, to.job, to));
  return { before, after, ...compare(old, fresh) };
}

function split({ sections, request, ...heading }: ShownWindow): [WindowHeading, Layout] {
  return [heading, { settings: settingsOf(request as Record<string, Json>), sections }];
}
