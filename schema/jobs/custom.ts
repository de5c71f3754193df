/**
 * Custom code: a user's tools, checks and hooks. A job holds only their names. The code is in the memory of the
 * workers that were started with it, so the steps that need it are sent to them and to no other.
 */
import { z } from 'zod';
import type { Json } from '../json.js';

/** Room for a version, as in `adds-up@2`. */
export const customNameSchema = z
  .string()
  .regex(/^[A-Za-z][\w.@-]{0,63}$/, 'Expected a name of letters, digits, _, ., @ and -, such as adds-up@2');

export const hooksSchema = z.array(customNameSchema).describe('Custom hooks, by name.');

export type CustomKind = 'tool' | 'answer check' | 'workspace check' | 'hook';

/** One piece of custom code, as workers announce it and as people read it. */
export type Need = `${CustomKind} ${string}`;

/** The values of a fan-out's item, as custom code is given them. */
export type ItemValues = { readonly [field: string]: Json };

/** Steps that run custom code go to the queue of workers that have it. */
export interface Route {
  customQueue?: string;
}
