depots.jsonl: |
  {"depot":"south","text":"A van came."}
  {"depot":"north","text":"A van left."}
  {"depot":"south","text":"Fog, ü and \u0000."}
  {"depot":"north","text":"The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. "}
home/agents/d69a41aea013/drafts: null
home/agents/d69a41aea013/ignored.json: '["node_modules",".venv","__pycache__",".pytest_cache",".mypy_cache",".ruff_cache",".tox",".gradle",".DS_Store",".*.sw[a-p]",".#*"]'
home/agents/d69a41aea013/last.json: '{"listing":"28226084344011fc41b916586a60d351a477f158e0913c83ec57ea881642e754","id":"d33a34574529cf493b248207949b430f053cc441"}'
home/agents/d69a41aea013/reached.json: "6"
home/agents/d69a41aea013/seen.json: '[["README.md","11,1798200857100.8264,1798200857100.8264,10723825,33188","100644 a3dc20321d65c6f473f2b808c6ed71b630f20cb1"],["notes/latest.txt","","100644 65a04dff5824feb8f749eb9b1923b4effd103218"]]'
home/agents/d69a41aea013/snapshots.git/HEAD: |
  ref: refs/heads/main
home/agents/d69a41aea013/snapshots.git/config: |
  [core]
  repositoryformatversion = 1
  bare = true
  fsync = committed
  quotePath = false
  protectNTFS = false
  protectHFS = false
  [extensions]
  preciousObjects = true
  [gc]
  auto = 0
home/agents/d69a41aea013/snapshots.git/objects/15/ffbdaf38a9ba23f563fefe7042a76280fd1730: !!binary |-
  eAFLyslPUjBnKC5JLVAw
  5AIAIeEEDg==
home/agents/d69a41aea013/snapshots.git/objects/1b/4fe20249000b5afff39efaea5d50e8c4bd0e33: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYRD9
  v3e9xcpdyl+T//0rcFqe
  1PBX3AAAdhwStw==
home/agents/d69a41aea013/snapshots.git/objects/1f/fa7b7bf16650f0aea6a8a20cc4396faea99c83: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYUhd
  4Ps/QuXfju+er2dLKm95
  /1fASAIAcccSJQ==
home/agents/d69a41aea013/snapshots.git/objects/28/585f5ea9cedbf9fcc1789921fd70068b3aa8f9: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjOs
  fc+w7uXRjzo3/3/9vtrh
  7qUq5hdrAEsZIeg=
home/agents/d69a41aea013/snapshots.git/objects/4a/99c767423aa266aa6f853f43c5a4e3da38733c: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYZjx
  oXJXg1qqp9t5vdDdrHNq
  WE7YnQMAYvIQ/Q==
home/agents/d69a41aea013/snapshots.git/objects/61/9cc188b92dc9dd2bec95a8d8f93225be5ea19a: !!binary |-
  eAErKUpNVTA2ZzA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8IlnIwBA6xEi
home/agents/d69a41aea013/snapshots.git/objects/65/a04dff5824feb8f749eb9b1923b4effd103218: !!binary |-
  eAFLyslPUjA0YUhNySxJ
  TVEoLkktUDDhAgBRcQbO
home/agents/d69a41aea013/snapshots.git/objects/6c/7f7d83378ffe7e1aca64759bbb80852af4d760: !!binary |-
  eAFLyslPUjBnKC5JLVAw
  4QIAIecEEQ==
home/agents/d69a41aea013/snapshots.git/objects/98/f079ba8026654946cf2e55bb059c7c04c83ece: !!binary |-
  eAFLyslPUjA0YUhNySxJ
  TVEoLkktUDDkAgBRawbL
home/agents/d69a41aea013/snapshots.git/objects/a3/dc20321d65c6f473f2b808c6ed71b630f20cb1: !!binary |-
  eAFLyslPUjA0ZHBUKCjK
  z0pNLtHjAgA50gWy
home/agents/d69a41aea013/snapshots.git/objects/a8/0cd4111d679f2a206e9b171c4f807c293f87be: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjNI
  +z9i8mTgjvr/ed6vV7EB
  L47s5TMGABeFHis=
home/agents/d69a41aea013/snapshots.git/objects/ab/31644d99958f70c335f0d3517ec6e76e2ae54e: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjN4
  zTye7mS1KG1Vfqu989El
  j29ZFNsAAB84HiY=
home/agents/d69a41aea013/snapshots.git/objects/ad/ef00aee9c5f12cd9fff5f7ab40ddd27a03e8ac: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYcip
  r2027/9XJ3UqpXT27oZW
  rS/XEwBmuhJA
home/agents/d69a41aea013/snapshots.git/objects/d3/3a34574529cf493b248207949b430f053cc441: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjPI
  /6qu/pgW8GHdshWLeI5Y
  5q9bOacZADEyH5Y=
home/agents/d69a41aea013/snapshots.git/objects/pack: null
home/agents/d69a41aea013/snapshots.git/refs: null
indexed/.stint/job.json: |
  {"job":"6fc1e912a3af"}
indexed/index.md: |
  - [south](summaries/depots.jsonl.md#L1) · depots.jsonl · 2 records, 0–2 — The writer of record e528bb08a4ba makes one main point, backs it up briefly and ends without a plea.
  - [north](summaries/depots.jsonl.md#L2) · depots.jsonl · 2 records, 1–3 — The writer of record b3f5c169af7e makes one main point, backs it up briefly and ends without a plea.
indexed/progress.json: |
  {
    "job": "6fc1e912a3af",
    "state": "complete",
    "reason": null,
    "revision": 1,
    "cursor": 4,
    "total": 4,
    "done": 4,
    "ok": 4,
    "duplicate": 0,
    "empty": 0,
    "failed": 0,
    "updatedAt": "2026-12-25T12:14:02.314Z"
  }
indexed/results.jsonl: |
  {"index":0,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record 62b429b9bb1c makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record ba814ca01973 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record 15aaf8e46aee makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":3,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record 92ebe925bfbe makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
indexed/summaries/depots.jsonl.md: |
  [0] The writer of record 62b429b9bb1c makes one main point, backs it up briefly and ends without a plea.
  [1] The writer of record ba814ca01973 makes one main point, backs it up briefly and ends without a plea.
  [2] The writer of record 15aaf8e46aee makes one main point, backs it up briefly and ends without a plea.
  [3] The writer of record 92ebe925bfbe makes one main point, backs it up briefly and ends without a plea.
job-files/agent-every-key.yaml: |
  $schema: agent.schema.json
  kind: agent
  model: claude-sonnet-5-6
  effort: high
  brief: Answer the inbox.
  context: [FACTS.md]
  tools: [read, list, search, write, edit, shell, mail, wiki__find, { use: lookup }]
  setup: npm ci
  questions: assume
  rules:
    - Be brief.
    - { text: Leave the inbox alone., protect: [inbox.json], deny: mail__delete }
    - text: Ask before writing to strangers.
      approve: { tool: mail__send, argument: [to, cc], matches: "@", outside: example.com }
  checks:
    - { name: tests, run: npm test, timeout: 60, depends: test/, editable: test/new/ }
    - { exists: replies/*.md }
    - { filled: [REPORT.md], sections: [Summary], placeholders: [TBD] }
    - { copied: sent.json, fields: { to: from }, source: inbox.json, key: id }
    - { use: polite }
  phases:
    - name: reply
      brief: Reply to {{ item.id }}.
      each: inbox.json
      rules: [Sign each reply.]
      tools: [mail]
      context: STYLE.md
      checks:
        - { copied: reply.json, fields: [id] }
  mcp:
    mail:
      command: node
      args: [mail.mjs, 3]
      env: { LEVEL: 1 }
      passEnv: [MAIL_TOKEN]
      writes: [inbox.json]
      effects: { send: unsafe, list: read-only, mark: idempotent }
      timeout: 30
    wiki: { url: "https://example.com/mcp", headers: { X-Team: post }, tokenEnv: WIKI_TOKEN }
  sandbox:
    network: setup
    timeout: 86400
    setupTimeout: 600
    maxOutput: 64000000
    read: [/opt/data]
    write: [/var/cache/mail]
    env: { CI: true }
    passEnv: [LANG]
    allowUnsandboxed: false
  snapshots:
    ignore: ["!dist/"]
  limits:
    budget: 2
    windowTokens: 16000
    maxTokens: 4000
    timeout: 120
    requestsPerMinute: 50
    inputTokensPerMinute: 50000
    outputTokensPerMinute: 10000
    prices:
      local: { input: 0, output: 0 }
    turns: 100
    minutes: 30
    stintTurns: 500
    noteTokens: 100
    idleStints: 2
  notify: { run: cat }
  hooks: [store]
job-files/agent-notes.yaml: |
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
job-files/batch-digest.yaml: |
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
job-files/batch-every-key.yaml: |
  $schema: job.schema.json
  kind: batch
  model: claude-haiku-5-5
  brief: You keep the order book of a shop.
  prompt: "What does the customer want? {{ text }}"
  rules: [Use null for an order number that is not given.]
  schema:
    type: object
    required: [order, evidence]
    properties:
      order: { type: [string, "null"] }
      evidence: { type: string }
  checks:
    - { field: evidence, notBlank: true, quoted: true, minLength: 0, maxLength: 400, maxWords: 60 }
    - { field: order, pattern: "^[A-Z]-\\d+$", allowPlaceholders: false }
    - { use: adds-up@2 }
  effort: low
  context: 20
  groupBy: customer
  index: false
  input:
    textField: body
    idField: ticket
    sheet: Orders
    skipBad: true
    perLine: false
    tools: true
    subagents: true
    branches: true
  limits:
    concurrency: 2000
    timeout: 3600
    maxTokens: 128000
    windowTokens: 1000000
    pack: 200
    mode: batch
    attempts: 10
    fallbackModel: claude-sonnet-5-6
    fresh: true
    budget: 0.5
    requestsPerMinute: 50
    inputTokensPerMinute: 50000
    outputTokensPerMinute: 10000
    prices:
      local: { input: 0, output: 0 }
  notify: { url: "https://example.com/done" }
  hooks: [store]
job-files/batch-labels.json: |
  { "labels": ["bug", "billing", "other"], "notify": { "run": "cat" } }
packed.jsonl: |
  {"id":"r0","role":"user","text":"Pallet 0"}
  {"id":"r1","role":"user","text":"Pallet 1"}
  {"id":"r2","role":"user","text":"Pallet 0"}
  {"id":"r3","role":"user","text":"Pallet 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Pallet 5"}
  {"id":"r6","role":"user","text":"Forbidden Pallet 6"}
  {"id":"r7","role":"user","text":"Pallet 7"}
  {"id":"r8","role":"user","text":"Pallet 8"}
  {"id":"r9","role":"user","text":"Pallet 9"}
  {"id":"r10","role":"user","text":"Pallet 8"}
  {"id":"r11","role":"user","text":"Pallet 11"}
  {"id":"r12","role":"user","text":" "}
  {"id":"r13","role":"user","text":"Pallet 13"}
  {"id":"r14","role":"user","text":"Forbidden Pallet 14"}
  {"id":"r15","role":"user","text":"Pallet 15"}
  {"id":"r16","role":"user","text":"Pallet 16"}
  {"id":"r17","role":"user","text":"Pallet 17"}
  {"id":"r18","role":"user","text":"Pallet 16"}
  {"id":"r19","role":"user","text":"Pallet 19"}
  {"id":"r20","role":"user","text":" "}
  {"id":"r21","role":"user","text":"Pallet 21"}
  {"id":"r22","role":"user","text":"Forbidden Pallet 22"}
  {"id":"r23","role":"user","text":"Pallet 23"}
packed/.stint/job.json: |
  {"job":"7f8e3e863cc4"}
packed/progress.json: |
  {
    "job": "7f8e3e863cc4",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 6,
    "total": 24,
    "done": 12,
    "ok": 7,
    "duplicate": 2,
    "empty": 3,
    "failed": 0,
    "updatedAt": "2026-12-25T12:14:45.912Z"
  }
packed/results.jsonl: |
  {"index":0,"id":"r0","source":"packed.jsonl","status":"ok","output":"The writer of record f69d2621f464 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"packed.jsonl","status":"ok","output":"The writer of record 6ed3da312079 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"packed.jsonl","status":"duplicate","output":"The writer of record f69d2621f464 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"packed.jsonl","status":"ok","output":"The writer of record 4270e3d32529 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"packed.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"packed.jsonl","status":"ok","output":"The writer of record 7781660eb10b makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
packed/summaries/packed.jsonl.md: |
  [0] user: The writer of record f69d2621f464 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 6ed3da312079 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record f69d2621f464 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record 4270e3d32529 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record 7781660eb10b makes one main point, backs it up briefly and ends without a plea.
paused.jsonl: |
  {"id":"r0","role":"user","text":"Teapot 0"}
  {"id":"r1","role":"user","text":"Teapot 1"}
  {"id":"r2","role":"user","text":"Teapot 0"}
  {"id":"r3","role":"user","text":"Teapot 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Teapot 5"}
  {"id":"r6","role":"user","text":"Forbidden Teapot 6"}
  {"id":"r7","role":"user","text":"Teapot 7"}
  {"id":"r8","role":"user","text":"Teapot 8"}
  {"id":"r9","role":"user","text":"Teapot 9"}
  {"id":"r10","role":"user","text":"Teapot 8"}
  {"id":"r11","role":"user","text":"Teapot 11"}
paused/.stint/job.json: |
  {"job":"9e941456f465"}
paused/progress.json: |
  {
    "job": "9e941456f465",
    "state": "paused",
    "reason": null,
    "revision": 1,
    "cursor": 6,
    "total": 12,
    "done": 6,
    "ok": 4,
    "duplicate": 1,
    "empty": 1,
    "failed": 0,
    "updatedAt": "2026-12-25T12:14:33.255Z"
  }
paused/results.jsonl: |
  {"index":0,"id":"r0","source":"paused.jsonl","status":"ok","output":"The writer of record 8ad9fd1b30a2 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"paused.jsonl","status":"ok","output":"The writer of record 87d4f10c4179 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"paused.jsonl","status":"duplicate","output":"The writer of record 8ad9fd1b30a2 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"paused.jsonl","status":"ok","output":"The writer of record 94e5be519a22 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"paused.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"paused.jsonl","status":"ok","output":"The writer of record 186765f29b3c makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
paused/summaries/paused.jsonl.md: |
  [0] user: The writer of record 8ad9fd1b30a2 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 87d4f10c4179 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record 8ad9fd1b30a2 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record 94e5be519a22 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record 186765f29b3c makes one main point, backs it up briefly and ends without a plea.
realtime.jsonl: |
  {"id":"r0","role":"user","text":"Parcel 0"}
  {"id":"r1","role":"user","text":"Parcel 1"}
  {"id":"r2","role":"user","text":"Parcel 0"}
  {"id":"r3","role":"user","text":"Parcel 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Parcel 5"}
  {"id":"r6","role":"user","text":"Forbidden Parcel 6"}
  {"id":"r7","role":"user","text":"Parcel 7"}
  {"id":"r8","role":"user","text":"Parcel 8"}
  {"id":"r9","role":"user","text":"Parcel 9"}
  {"id":"r10","role":"user","text":"Parcel 8"}
  {"id":"r11","role":"user","text":"Parcel 11"}
  {"id":"r12","role":"user","text":" "}
  {"id":"r13","role":"user","text":"Parcel 13"}
  {"id":"r14","role":"user","text":"Forbidden Parcel 14"}
  {"id":"r15","role":"user","text":"Parcel 15"}
  {"id":"r16","role":"user","text":"Parcel 16"}
  {"id":"r17","role":"user","text":"Parcel 17"}
  {"id":"r18","role":"user","text":"Parcel 16"}
  {"id":"r19","role":"user","text":"Parcel 19"}
  {"id":"r20","role":"user","text":" "}
  {"id":"r21","role":"user","text":"Parcel 21"}
  {"id":"r22","role":"user","text":"Forbidden Parcel 22"}
  {"id":"r23","role":"user","text":"Parcel 23"}
realtime/.stint/job.json: |
  {"job":"bd481a04bcc8"}
realtime/progress.json: |
  {
    "job": "bd481a04bcc8",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 11,
    "total": 24,
    "done": 13,
    "ok": 7,
    "duplicate": 2,
    "empty": 3,
    "failed": 1,
    "updatedAt": "2026-12-25T12:14:44.998Z"
  }
realtime/results.jsonl: |
  {"index":0,"id":"r0","source":"realtime.jsonl","status":"ok","output":"The writer of record cbc0d092ac17 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"realtime.jsonl","status":"ok","output":"The writer of record f90576220660 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"realtime.jsonl","status":"duplicate","output":"The writer of record cbc0d092ac17 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"realtime.jsonl","status":"ok","output":"The writer of record 7bd1c5c10a81 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"realtime.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"realtime.jsonl","status":"ok","output":"The writer of record bc334f3c4f43 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":6,"id":"r6","source":"realtime.jsonl","status":"failed","output":null,"duplicateOf":null,"error":"the model refused"}
  {"index":7,"id":"r7","source":"realtime.jsonl","status":"ok","output":"The writer of record 39ed1df950d8 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":8,"id":"r8","source":"realtime.jsonl","status":"ok","output":"The writer of record c0b46e2d343f makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":9,"id":"r9","source":"realtime.jsonl","status":"ok","output":"The writer of record 9c1883cbe877 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":10,"id":"r10","source":"realtime.jsonl","status":"duplicate","output":"The writer of record c0b46e2d343f makes one main point, backs it up briefly and ends without a plea.","duplicateOf":8,"error":null}
realtime/summaries/realtime.jsonl.md: |
  [0] user: The writer of record cbc0d092ac17 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record f90576220660 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record cbc0d092ac17 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record 7bd1c5c10a81 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record bc334f3c4f43 makes one main point, backs it up briefly and ends without a plea.
  [6] user: (failed: the model refused)
  [7] user: The writer of record 39ed1df950d8 makes one main point, backs it up briefly and ends without a plea.
  [8] user: The writer of record c0b46e2d343f makes one main point, backs it up briefly and ends without a plea.
  [9] user: The writer of record 9c1883cbe877 makes one main point, backs it up briefly and ends without a plea.
  [10] user: Duplicate of record [8] (The writer of record c0b46e2d343f makes one main point, backs it up briefly and ends without a plea.)
scheduled.jsonl: |
  {"id":"r0","role":"user","text":"Kettle 0"}
  {"id":"r1","role":"user","text":"Kettle 1"}
  {"id":"r2","role":"user","text":"Kettle 0"}
  {"id":"r3","role":"user","text":"Kettle 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Kettle 5"}
  {"id":"r6","role":"user","text":"Forbidden Kettle 6"}
  {"id":"r7","role":"user","text":"Kettle 7"}
  {"id":"r8","role":"user","text":"Kettle 8"}
  {"id":"r9","role":"user","text":"Kettle 9"}
scheduled/.stint/job.json: |
  {"job":"8a170a68a3ea"}
scheduled/found/2026-12-25T12-14-05-285Z/results.jsonl: |
  {"index":0,"id":"r0","source":"scheduled.jsonl","status":"ok","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2a4b48a69824 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"scheduled.jsonl","status":"duplicate","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"scheduled.jsonl","status":"ok","output":"The writer of record d77642733b24 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"scheduled.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"scheduled.jsonl","status":"ok","output":"The writer of record 357ca65218d0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":6,"id":"r6","source":"scheduled.jsonl","status":"failed","output":null,"duplicateOf":null,"error":"the model refused"}
  {"index":7,"id":"r7","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2e51693f4cb0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  Not a result.
scheduled/found/2026-12-25T12-14-05-285Z/summaries/scheduled.jsonl.md: |
  [0] user: The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 2a4b48a69824 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record d77642733b24 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record 357ca65218d0 makes one main point, backs it up briefly and ends without a plea.
  [6] user: (failed: the model refused)
  [7] user: The writer of record 2e51693f4cb0 makes one main point, backs it up briefly and ends without a plea.
scheduled/progress.json: |
  {
    "job": "8a170a68a3ea",
    "state": "complete",
    "reason": null,
    "revision": 2,
    "cursor": 10,
    "total": 10,
    "done": 10,
    "ok": 8,
    "duplicate": 1,
    "empty": 1,
    "failed": 0,
    "updatedAt": "2026-12-25T12:14:16.408Z"
  }
scheduled/results.jsonl: |
  {"index":0,"id":"r0","source":"scheduled.jsonl","status":"ok","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2a4b48a69824 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"scheduled.jsonl","status":"duplicate","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"scheduled.jsonl","status":"ok","output":"The writer of record d77642733b24 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"scheduled.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"scheduled.jsonl","status":"ok","output":"The writer of record 357ca65218d0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":6,"id":"r6","source":"scheduled.jsonl","status":"ok","output":"The writer of record d65d5ec7bd40 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":7,"id":"r7","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2e51693f4cb0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":8,"id":"r8","source":"scheduled.jsonl","status":"ok","output":"The writer of record ce4da82d32b2 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":9,"id":"r9","source":"scheduled.jsonl","status":"ok","output":"The writer of record dd2e51318e1d makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
scheduled/summaries/scheduled.jsonl.md: |
  [0] user: The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 2a4b48a69824 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record d77642733b24 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record 357ca65218d0 makes one main point, backs it up briefly and ends without a plea.
  [6] user: The writer of record d65d5ec7bd40 makes one main point, backs it up briefly and ends without a plea.
  [7] user: The writer of record 2e51693f4cb0 makes one main point, backs it up briefly and ends without a plea.
  [8] user: The writer of record ce4da82d32b2 makes one main point, backs it up briefly and ends without a plea.
  [9] user: The writer of record dd2e51318e1d makes one main point, backs it up briefly and ends without a plea.
shipped.jsonl: |
  {"id":"r0","role":"user","text":"Crate 0"}
  {"id":"r1","role":"user","text":"Crate 1"}
  {"id":"r2","role":"user","text":"Crate 0"}
  {"id":"r3","role":"user","text":"Crate 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Crate 5"}
  {"id":"r6","role":"user","text":"Forbidden Crate 6"}
  {"id":"r7","role":"user","text":"Crate 7"}
  {"id":"r8","role":"user","text":"Crate 8"}
  {"id":"r9","role":"user","text":"Crate 9"}
  {"id":"r10","role":"user","text":"Crate 8"}
  {"id":"r11","role":"user","text":"Crate 11"}
  {"id":"r12","role":"user","text":" "}
  {"id":"r13","role":"user","text":"Crate 13"}
  {"id":"r14","role":"user","text":"Forbidden Crate 14"}
  {"id":"r15","role":"user","text":"Crate 15"}
  {"id":"r16","role":"user","text":"Crate 16"}
  {"id":"r17","role":"user","text":"Crate 17"}
  {"id":"r18","role":"user","text":"Crate 16"}
  {"id":"r19","role":"user","text":"Crate 19"}
  {"id":"r20","role":"user","text":" "}
  {"id":"r21","role":"user","text":"Crate 21"}
  {"id":"r22","role":"user","text":"Forbidden Crate 22"}
  {"id":"r23","role":"user","text":"Crate 23"}
shipped/.stint/job.json: |
  {"job":"0cadf8050194"}
shipped/progress.json: |
  {
    "job": "0cadf8050194",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 6,
    "total": 24,
    "done": 8,
    "ok": 4,
    "duplicate": 1,
    "empty": 3,
    "failed": 0,
    "updatedAt": "2026-12-25T12:14:35.310Z"
  }
shipped/results.jsonl: |
  {"index":0,"id":"r0","source":"shipped.jsonl","status":"ok","output":"The writer of record 9d42bfc8ad8a makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"shipped.jsonl","status":"ok","output":"The writer of record 16f724fd0ac9 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"shipped.jsonl","status":"duplicate","output":"The writer of record 9d42bfc8ad8a makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"shipped.jsonl","status":"ok","output":"The writer of record a289a96ed125 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"shipped.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"shipped.jsonl","status":"ok","output":"The writer of record 6f32df4690d4 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
shipped/summaries/shipped.jsonl.md: |
  [0] user: The writer of record 9d42bfc8ad8a makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 16f724fd0ac9 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record 9d42bfc8ad8a makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record a289a96ed125 makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record 6f32df4690d4 makes one main point, backs it up briefly and ends without a plea.
workspace/README.md: |
  A project.
workspace/notes/latest.txt: |
  edited step 4
