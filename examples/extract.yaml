# yaml-language-server: $schema=../docs/job.schema.json
# stint run examples/tickets.csv --job examples/extract.yaml --out stint-out/requests
prompt: "Extract the order number and what the customer asks for: {{ text }}"
schema:
  type: object
  required: [order, wants, evidence]
  additionalProperties: false
  properties:
    order: { type: [string, "null"], description: "Such as A-1042, or null if none is given" }
    wants: { enum: [refund, replacement, information, nothing] }
    evidence: { type: string, description: The words that show what they want }
checks:
  - { field: order, pattern: '^A-\d{4}$', quoted: true }
  - { field: evidence, quoted: true, maxWords: 25 }
limits:
  fallbackModel: claude-sonnet-5-6
  budget: 1
