steps:
  - name: gist
    provider: vertex
    model: claude-haiku-5-5
    effort: none
    brief: You keep the log of a depot.
    prompt: "What happened? {{ text }}"
    rules: [Write one line.]
    checks: [{ maxWords: 30 }]
    combine: join
    retrieve: true
    limits: { maxTokens: 200, windowTokens: 8000, pack: 4, mode: realtime, attempts: 2, fallbackModel: claude-sonnet-5-6 }
