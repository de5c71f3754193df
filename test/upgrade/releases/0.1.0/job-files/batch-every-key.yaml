$schema: job.schema.json
kind: batch
model: claude-haiku-5-5
brief: You keep the order book of a shop.
prompt: "What does the customer want? {{ text }}"
rules: [Use null for an order number that is not given.]
schema:
  type: object
  required: [order, evidence]
  properties:
    order: { type: [string, "null"] }
    evidence: { type: string }
checks:
  - { field: evidence, notBlank: true, quoted: true, minLength: 0, maxLength: 400, maxWords: 60 }
  - { field: order, pattern: "^[A-Z]-\\d+$", allowPlaceholders: false }
  - { use: adds-up@2 }
effort: low
context: 20
groupBy: customer
index: false
input:
  textField: body
  idField: ticket
  sheet: Orders
  skipBad: true
  perLine: false
  tools: true
  subagents: true
  branches: true
limits:
  concurrency: 2000
  timeout: 3600
  maxTokens: 128000
  windowTokens: 1000000
  pack: 200
  mode: batch
  attempts: 10
  fallbackModel: claude-sonnet-5-6
  fresh: true
  budget: 0.5
  requestsPerMinute: 50
  inputTokensPerMinute: 50000
  outputTokensPerMinute: 10000
  prices:
    local: { input: 0, output: 0 }
notify: { url: "https://example.com/done" }
hooks: [store]
