$schema: agent.schema.json
kind: agent
model: claude-sonnet-5-6
effort: high
brief: Answer the inbox.
context: [FACTS.md]
tools: [read, list, search, write, edit, shell, mail, wiki__find, { use: lookup }]
setup: npm ci
questions: assume
rules:
  - Be brief.
  - { text: Leave the inbox alone., protect: [inbox.json], deny: mail__delete }
  - text: Ask before writing to strangers.
    approve: { tool: mail__send, argument: [to, cc], matches: "@", outside: example.com }
checks:
  - { name: tests, run: npm test, timeout: 60, depends: test/, editable: test/new/ }
  - { exists: replies/*.md }
  - { filled: [REPORT.md], sections: [Summary], placeholders: [TBD] }
  - { copied: sent.json, fields: { to: from }, source: inbox.json, key: id }
  - { use: polite }
phases:
  - name: reply
    brief: Reply to {{ item.id }}.
    each: inbox.json
    rules: [Sign each reply.]
    tools: [mail]
    context: STYLE.md
    checks:
      - { copied: reply.json, fields: [id] }
mcp:
  mail:
    command: node
    args: [mail.mjs, 3]
    env: { LEVEL: 1 }
    passEnv: [MAIL_TOKEN]
    writes: [inbox.json]
    effects: { send: unsafe, list: read-only, mark: idempotent }
    timeout: 30
  wiki: { url: "https://example.com/mcp", headers: { X-Team: post }, tokenEnv: WIKI_TOKEN }
sandbox:
  network: setup
  timeout: 86400
  setupTimeout: 600
  maxOutput: 64000000
  read: [/opt/data]
  write: [/var/cache/mail]
  env: { CI: true }
  passEnv: [LANG]
  allowUnsandboxed: false
snapshots:
  ignore: ["!dist/"]
limits:
  budget: 2
  windowTokens: 16000
  maxTokens: 4000
  timeout: 120
  requestsPerMinute: 50
  inputTokensPerMinute: 50000
  outputTokensPerMinute: 10000
  prices:
    local: { input: 0, output: 0 }
  turns: 100
  minutes: 30
  stintTurns: 500
  noteTokens: 100
  idleStints: 2
notify: { run: cat }
hooks: [store]
