kind: agent
brief: Keep the notes.
tools: [read, write, edit]
rules:
  - text: Leave the README alone.
    protect: README.md
checks:
  - exists: notes/latest.txt
limits:
  stintTurns: 4
