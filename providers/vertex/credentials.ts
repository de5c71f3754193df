import type { Env } from '../../core/environment/settings.js';
import { type Expiring, regionIn } from '../cloud.js';

export const VARIABLE_NAMES = {
  urlVariable: 'ANTHROPIC_VERTEX_BASE_URL',
  credentialsName: 'CLOUD_ML_REGION and ANTHROPIC_VERTEX_PROJECT_ID, with Google credentials',
};

export interface GoogleToken extends Expiring {
  headers: Record<string, string>;
}

export function regionOf(env: Env): string | undefined {
  return regionIn(env, 'CLOUD_ML_REGION');
}

export function projectOf(env: Env): string | undefined {
  return env.ANTHROPIC_VERTEX_PROJECT_ID ?? env.GOOGLE_CLOUD_PROJECT ?? env.GCLOUD_PROJECT;
}
