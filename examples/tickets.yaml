# One checked branch for each ticket: stint run tickets.csv --job tickets.yaml --out fixes --workspace ~/code/shop
limits: { budget: 50 }
steps:
  - name: fix
    limits: { concurrency: 8 }
    agent:
      brief: "{{ text }}"
      branch: "fix/{{ id }}"
      checks: [{ run: npm test }]
      limits: { budget: 3 }
