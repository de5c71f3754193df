// No test may reach a real provider, or the developer's own ledger, through inherited settings.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC_|TEMPORAL_|STINT_(HOME|DATABASE_URL|HOST|API_TOKEN)$)/.test(name))
    delete process.env[name];
}
process.env.ANTHROPIC_BASE_URL = 'http://127.0.0.1:9';
process.env.ANTHROPIC_API_KEY = 'dummy-key';
