steps:
  - name: fix
    limits: { concurrency: 1 }
    agent:
      brief: "{{ text }}"
      branch: "fix/{{ id }}"
      tools: [write]
      checks: [{ exists: "parts/{{ id }}.txt" }]
