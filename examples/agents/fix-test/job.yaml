# yaml-language-server: $schema=../../../docs/agent.schema.json
# mkdir -p stint-out && cp -r examples/agents/fix-test/workspace stint-out/fix-test
# stint agent examples/agents/fix-test/job.yaml --workspace stint-out/fix-test
kind: agent
brief: Make the failing test pass.
rules:
  - text: The migrations have already run in production. Do not touch migrations/.
    protect: migrations/
checks:
  - run: npm test
limits:
  budget: 1
