# yaml-language-server: $schema=../docs/job.schema.json
# stint run invoices/ --job examples/invoices.yaml --out totals
prompt: "Read this invoice: {{ text }}"
schema:
  type: object
  required: [supplier, total, currency, evidence]
  additionalProperties: false
  properties:
    supplier: { type: string }
    total: { type: [number, "null"], description: "The amount due, with tax, or null if none is given" }
    currency: { type: [string, "null"], description: Such as EUR }
    evidence: { type: [string, "null"], description: The line that gives the total }
checks:
  - { field: evidence, quoted: true }
