export const ANTHROPIC_ENDPOINT = 'https://api.anthropic.com';

/** The model that is built in, and the endpoint that its jobs pin. */
export const EXTRACTIVE_MODEL = 'extractive';
export const BUILTIN_ENDPOINT = 'builtin';

/** What a caller's environment says about where model calls go. */
export interface Access {
  endpoint: string;
  key: string | null;
}
