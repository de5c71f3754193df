provider: bedrock
prompt: "What is the notice period? {{ text }}"
labels: { short: Under a month., long: A month or more. }
combine: merge
retrieve: { query: "{{ topic }} notice period", passages: 3 }
input:
  encoding: windows-1252
  headerRows: 2
  include: ["**/*.pdf"]
  perPage: true
  query: select id, body from contracts
