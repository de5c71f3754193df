# yaml-language-server: $schema=../docs/job.schema.json
# stint run examples/tickets.csv --job examples/summarise.yaml --out stint-out/handover
brief: |
  You write the handover list for a support desk. The next shift reads one line per ticket
  and decides what to pick up first.
prompt: "Summarise this ticket about {{ product }} for the handover: {{ text }}"
rules:
  - Say what is wrong and what the customer wants, in one sentence.
  - Leave out greetings and contact details.
checks:
  - maxWords: 30
limits:
  budget: 1
