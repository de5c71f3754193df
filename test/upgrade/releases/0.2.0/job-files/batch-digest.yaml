brief: You keep the log of a depot.
prompt: "What happened? {{ text }}"
rules:
  - Write one line.
checks:
  - { notBlank: true, maxLength: 500 }
groupBy: depot
limits:
  budget: 5
  concurrency: 2
