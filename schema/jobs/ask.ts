import type { ProviderName } from '../calls/endpoint.js';
import type { Hit, SearchRequest } from './search.js';

export interface AskRequest extends Pick<SearchRequest, 'job' | 'similar' | 'since' | 'until' | 'limit'> {
  question: string;
  /** By default, those of the best passage's job. */
  provider?: ProviderName;
  model?: string;
}

export interface Citation extends Pick<Hit, 'job' | 'step' | 'index' | 'id'> {
  /** Code has found it in the record. */
  quote: string;
}

export interface Answer {
  /** Null unless a quote supports it. */
  answer: string | null;
  citations: Citation[];
  /** The hits whose passages were sent, best first. */
  passages: Hit[];
  /** The job that holds the call, for `stint window`. Null if nothing was found, and so nothing was asked. */
  job: string | null;
  dollars: number | null;
}
