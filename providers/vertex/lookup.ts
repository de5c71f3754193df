/** Gets a token from Application Default Credentials, in a thread whose environment is the caller's. */
import { GoogleAuth } from 'google-auth-library';
import { proxiedFetch } from '../../core/environment/proxy.js';
import { answerLookup } from '../cloud.js';
import { type GoogleToken, projectOf } from './credentials.js';

await answerLookup(async (): Promise<GoogleToken> => {
  const client = await new GoogleAuth({
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    // Without a project, the library runs gcloud and asks the metadata server for one.
    projectId: projectOf(process.env),
    clientOptions: { transporterOptions: { fetchImplementation: proxiedFetch as typeof fetch } },
  }).getClient();
  const headers = Object.fromEntries(await client.getRequestHeaders());
  return { headers, expiresAt: client.credentials.expiry_date ?? undefined };
});
