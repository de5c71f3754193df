# yaml-language-server: $schema=../../../docs/agent.schema.json
# mkdir -p stint-out && cp -r examples/agents/review/workspace stint-out/review
# stint agent examples/agents/review/job.yaml --workspace stint-out/review
kind: agent
brief: Review the code in src/ for places where it does not do what its comments say.
tools: [read, list, search, write, edit]
rules:
  - text: This is a review. Do not change src/.
    protect: src/
phases:
  - name: review
    brief: |
      List the bugs in BUGS.md, under the title "# Bugs", each in this form:

      ## What goes wrong, in a few words
      - Id: B1
      - File: src/example.mjs
      - Line: 12
      - Code: `that line, copied exactly`
    checks:
      - run: node check-bugs.mjs
  - name: write-ups
    each: BUGS.md
    brief: Write this bug up in bugs/<its id>.md, by completing a copy of TEMPLATE.md.
    context: TEMPLATE.md
    rules:
      - text: The list is closed. Do not change BUGS.md.
        protect: BUGS.md
    checks:
      - filled: bugs/{{ item.id }}.md
        sections: [What happens, How to reproduce, Fix]
      - copied: bugs/{{ item.id }}.md
        fields: [id, file, line]
limits:
  budget: 2
