// No test may reach a real provider, or the developer's own ledger, through inherited settings.
for (const name of Object.keys(process.env)) {
  if (
    /^(ANTHROPIC_|OPENAI_|AWS_|GOOGLE_|GCLOUD_|CLOUD_ML_|CLOUDSDK_|GCE_|AZURE_|TEMPORAL_|STINT_(HOME|DATABASE_URL|HOST|API_TOKEN)$)|_proxy$/i.test(
      name,
    )
  )
    delete process.env[name];
}
process.env.ANTHROPIC_BASE_URL = 'http://127.0.0.1:9';
process.env.ANTHROPIC_API_KEY = 'dummy-key';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.METADATA_SERVER_DETECTION = 'none';
