# yaml-language-server: $schema=../docs/job.schema.json
# stint run examples/tickets.csv --job examples/classify.yaml --out stint-out/queues
brief: |
  You route support tickets to a queue.
  billing: charges, invoices and refunds. delivery: late, lost or damaged parcels.
  fault: a product that does not work. other: anything else.
labels: [billing, delivery, fault, other]
rules:
  - When a ticket fits two queues, choose the one for what the customer asks us to do.
limits:
  pack: 20
  budget: 1
