import { z } from 'zod';

export const providerSchema = z
  .enum(['anthropic', 'openai', 'bedrock', 'vertex'])
  .describe('The protocol and credentials with which the model is called. Default: anthropic.');
export type ProviderName = z.infer<typeof providerSchema>;

/** The model that is built in, and the endpoint that its jobs pin. */
export const EXTRACTIVE_MODEL = 'extractive';
export const BUILTIN_ENDPOINT = 'builtin';

/** Where a job's calls go. */
export interface Target {
  /** Absent for `anthropic`. */
  provider?: ProviderName;
  endpoint: string;
}

/** Environment variables, by name. */
export type EnvVariables = Record<string, string>;

/** What a caller's environment has for one endpoint. It is held only in memory, and sent nowhere else. */
export interface Access extends Target {
  credentials: EnvVariables | null;
  /** HTTPS_PROXY and its relatives. */
  proxy: EnvVariables;
}
