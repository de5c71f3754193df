limits: { budget: 20 }
steps:
  - name: triage
    prompt: "Is this message a complaint? {{ text }}"
    labels: [complaint, other]
  - name: found
    where: { triage: complaint }
    prompt: "List each problem in this message, in a few words. {{ text }}"
    schema:
      type: object
      required: [problems]
      properties: { problems: { type: array, items: { type: string } } }
  - name: theme
    each: found.problems
    prompt: "Which theme does this problem belong to? {{ item }}"
    labels: { discover: 12 }
  - name: report
    by: theme
    cite: true
    prompt: "Summarise these problems for the team that has to fix them. {{ item }}"
