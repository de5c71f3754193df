depots.jsonl: |
  {"depot":"south","text":"A van came."}
  {"depot":"north","text":"A van left."}
  {"depot":"south","text":"Fog, ü and \u0000."}
  {"depot":"north","text":"The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. The gate stuck. "}
fleet/.stint/job.json: |
  {"job":"0368af95c087"}
fleet/progress.json: |
  {
    "job": "0368af95c087",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 1,
    "total": 2,
    "done": 1,
    "ok": 1,
    "duplicate": 0,
    "empty": 0,
    "failed": 0,
    "steps": [
      {
        "name": "fix",
        "model": "claude-sonnet-5-6",
        "state": "running",
        "total": 2,
        "done": 1,
        "ok": 1,
        "duplicate": 0,
        "empty": 0,
        "skipped": 0,
        "failed": 0
      }
    ],
    "updatedAt": "2026-12-31T06:38:06.141Z"
  }
fleet/results.jsonl: |
  {"index":0,"id":"T0","source":"tickets.jsonl","status":"ok","output":{"branch":"fix/T0","commit":"fe760cc89be45604a13faa85b3160581c26372ef","summary":"Add part 0"},"duplicateOf":null,"error":null,"from":[0]}
fleet/steps/fix.jsonl: |
  {"index":0,"id":"T0","source":"tickets.jsonl","status":"ok","output":{"branch":"fix/T0","commit":"fe760cc89be45604a13faa85b3160581c26372ef","summary":"Add part 0"},"duplicateOf":null,"error":null,"from":[0]}
halted.jsonl: |
  {"id":"r0","role":"user","text":"Saucer 0"}
  {"id":"r1","role":"user","text":"Saucer 1"}
  {"id":"r2","role":"user","text":"Saucer 0"}
  {"id":"r3","role":"user","text":"Saucer 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Saucer 5"}
  {"id":"r6","role":"user","text":"Forbidden Saucer 6"}
  {"id":"r7","role":"user","text":"Saucer 7"}
  {"id":"r8","role":"user","text":"Saucer 8"}
  {"id":"r9","role":"user","text":"Saucer 9"}
  {"id":"r10","role":"user","text":"Saucer 8"}
  {"id":"r11","role":"user","text":"Saucer 11"}
halted/.stint/job.json: |
  {"job":"a0e116474225"}
halted/progress.json: |
  {
    "job": "a0e116474225",
    "state": "halted",
    "reason": {
      "code": "discrepancy",
      "message": "The job has stopped, because its files are not as Stint left them: results.jsonl, record 6: bytes that this job did not write.",
      "remedy": "Repair the job to keep a copy of the files and write them again from the database, or put them back and resume it."
    },
    "revision": 1,
    "cursor": 6,
    "total": 12,
    "done": 6,
    "ok": 4,
    "duplicate": 1,
    "empty": 1,
    "failed": 0,
    "updatedAt": "2026-12-31T06:38:00.707Z"
  }
halted/results.jsonl: |
  {"index":0,"id":"r0","source":"halted.jsonl","status":"ok","output":"The writer of record 1d866387cba0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"halted.jsonl","status":"ok","output":"The writer of record afbaf173d832 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"halted.jsonl","status":"duplicate","output":"The writer of record 1d866387cba0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"halted.jsonl","status":"ok","output":"The writer of record b2cf6d4f801d makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"halted.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"halted.jsonl","status":"ok","output":"The writer of record b0ebefaa9e77 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  Not a result.
halted/summaries/halted.jsonl.md: |
  [0] user: The writer of record 1d866387cba0 makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record afbaf173d832 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record 1d866387cba0 makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record b2cf6d4f801d makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record b0ebefaa9e77 makes one main point, backs it up briefly and ends without a plea.
home/agents/2f1318eed9b9/drafts: null
home/agents/2f1318eed9b9/ignored-journal.json: '{"files":[],"changes":[]}'
home/agents/2f1318eed9b9/ignored-uncopied.json: '{"packages":[],"repositories":[]}'
home/agents/2f1318eed9b9/ignored.json: '["node_modules",".venv","__pycache__",".pytest_cache",".mypy_cache",".ruff_cache",".tox",".gradle",".DS_Store",".*.sw[a-p]",".#*"]'
home/agents/2f1318eed9b9/last.json: '{"listing":"28226084344011fc41b916586a60d351a477f158e0913c83ec57ea881642e754","id":"d33a34574529cf493b248207949b430f053cc441"}'
home/agents/2f1318eed9b9/reached.json: "6"
home/agents/2f1318eed9b9/secrets.json: '{"hidden":[],"own":[]}'
home/agents/2f1318eed9b9/seen.json: '[["README.md","11,1798699043447.0764,1798699043447.0764,10437829,33188","100644 a3dc20321d65c6f473f2b808c6ed71b630f20cb1"],["notes/latest.txt","","100644 65a04dff5824feb8f749eb9b1923b4effd103218"]]'
home/agents/2f1318eed9b9/snapshots.git/HEAD: |
  ref: refs/heads/main
home/agents/2f1318eed9b9/snapshots.git/config: |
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
home/agents/2f1318eed9b9/snapshots.git/objects/15/ffbdaf38a9ba23f563fefe7042a76280fd1730: !!binary |-
  eAFLyslPUjBnKC5JLVAw
  5AIAIeEEDg==
home/agents/2f1318eed9b9/snapshots.git/objects/1b/4fe20249000b5afff39efaea5d50e8c4bd0e33: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYRD9
  v3e9xcpdyl+T//0rcFqe
  1PBX3AAAdhwStw==
home/agents/2f1318eed9b9/snapshots.git/objects/1f/fa7b7bf16650f0aea6a8a20cc4396faea99c83: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYUhd
  4Ps/QuXfju+er2dLKm95
  /1fASAIAcccSJQ==
home/agents/2f1318eed9b9/snapshots.git/objects/28/585f5ea9cedbf9fcc1789921fd70068b3aa8f9: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjOs
  fc+w7uXRjzo3/3/9vtrh
  7qUq5hdrAEsZIeg=
home/agents/2f1318eed9b9/snapshots.git/objects/4a/99c767423aa266aa6f853f43c5a4e3da38733c: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYZjx
  oXJXg1qqp9t5vdDdrHNq
  WE7YnQMAYvIQ/Q==
home/agents/2f1318eed9b9/snapshots.git/objects/61/9cc188b92dc9dd2bec95a8d8f93225be5ea19a: !!binary |-
  eAErKUpNVTA2ZzA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8IlnIwBA6xEi
home/agents/2f1318eed9b9/snapshots.git/objects/65/a04dff5824feb8f749eb9b1923b4effd103218: !!binary |-
  eAFLyslPUjA0YUhNySxJ
  TVEoLkktUDDhAgBRcQbO
home/agents/2f1318eed9b9/snapshots.git/objects/6c/7f7d83378ffe7e1aca64759bbb80852af4d760: !!binary |-
  eAFLyslPUjBnKC5JLVAw
  4QIAIecEEQ==
home/agents/2f1318eed9b9/snapshots.git/objects/98/f079ba8026654946cf2e55bb059c7c04c83ece: !!binary |-
  eAFLyslPUjA0YUhNySxJ
  TVEoLkktUDDkAgBRawbL
home/agents/2f1318eed9b9/snapshots.git/objects/a3/dc20321d65c6f473f2b808c6ed71b630f20cb1: !!binary |-
  eAFLyslPUjA0ZHBUKCjK
  z0pNLtHjAgA50gWy
home/agents/2f1318eed9b9/snapshots.git/objects/a8/0cd4111d679f2a206e9b171c4f807c293f87be: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjNI
  +z9i8mTgjvr/ed6vV7EB
  L47s5TMGABeFHis=
home/agents/2f1318eed9b9/snapshots.git/objects/ab/31644d99958f70c335f0d3517ec6e76e2ae54e: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjN4
  zTye7mS1KG1Vfqu989El
  j29ZFNsAAB84HiY=
home/agents/2f1318eed9b9/snapshots.git/objects/ad/ef00aee9c5f12cd9fff5f7ab40ddd27a03e8ac: !!binary |-
  eAErKUpNVTC2YDA0MDAz
  MVHISSxJLS7RK6koYcip
  r2027/9XJ3UqpXT27oZW
  rS/XEwBmuhJA
home/agents/2f1318eed9b9/snapshots.git/objects/d3/3a34574529cf493b248207949b430f053cc441: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECjk5ZekFjPI
  /6qu/pgW8GHdshWLeI5Y
  5q9bOacZADEyH5Y=
home/agents/2f1318eed9b9/snapshots.git/objects/pack: null
home/agents/2f1318eed9b9/snapshots.git/refs: null
home/agents/a70fe22a2b2d/drafts: null
home/agents/a70fe22a2b2d/ignored-journal.json: '{"files":[],"changes":[]}'
home/agents/a70fe22a2b2d/ignored-uncopied.json: '{"packages":[],"repositories":[]}'
home/agents/a70fe22a2b2d/ignored.json: '["node_modules",".venv","__pycache__",".pytest_cache",".mypy_cache",".ruff_cache",".tox",".gradle",".DS_Store",".*.sw[a-p]",".#*"]'
home/agents/a70fe22a2b2d/last.json: '{"listing":"ec108583076a852a690694da623ecbcac40b3bf89cfc80b97e685969b42d05e7","id":"67e4917de9d31219d7bfe2f7a7b88de683323b88"}'
home/agents/a70fe22a2b2d/reached.json: "1"
home/agents/a70fe22a2b2d/secrets.json: '{"hidden":[],"own":[]}'
home/agents/a70fe22a2b2d/seen.json: '[["README.md","11,1798699074679.075,1798699074679.075,10438425,33188","100644 a3dc20321d65c6f473f2b808c6ed71b630f20cb1"],["parts/T0.txt","7,1798699081663.0747,1798699081691.0747,10438690,33188","100644 93c80f14b5b5c342d9a1df05ec0e00db5ade5d7e"]]'
home/agents/a70fe22a2b2d/snapshots.git/HEAD: |
  ref: refs/heads/main
home/agents/a70fe22a2b2d/snapshots.git/config: |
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
home/agents/a70fe22a2b2d/snapshots.git/objects/61/9cc188b92dc9dd2bec95a8d8f93225be5ea19a: !!binary |-
  eAErKUpNVTA2ZzA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8IlnIwBA6xEi
home/agents/a70fe22a2b2d/snapshots.git/objects/67/e4917de9d31219d7bfe2f7a7b88de683323b88: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECgUJBaVFDM8
  67rayLJzV+aqaW6RgZun
  F6hL9PoBACyoHg8=
home/agents/a70fe22a2b2d/snapshots.git/objects/93/c80f14b5b5c342d9a1df05ec0e00db5ade5d7e: !!binary |-
  eAFLyslPUjBnKEgsKlEw
  4AIAIakECA==
home/agents/a70fe22a2b2d/snapshots.git/objects/a3/dc20321d65c6f473f2b808c6ed71b630f20cb1: !!binary |-
  eAFLyslPUjA0ZHBUKCjK
  z0pNLtHjAgA50gWy
home/agents/a70fe22a2b2d/snapshots.git/objects/e6/8ad58104b9ba69aa96465951b3977027188d4e: !!binary |-
  eAErKUpNVTA2YTA0MDAz
  MVEIMdArqShhmHyCX2Tr
  1sNONxfeZ33Dx3A76l5s
  HQAekQ/M
home/agents/a70fe22a2b2d/snapshots.git/objects/pack: null
home/agents/a70fe22a2b2d/snapshots.git/refs: null
home/agents/a70fe22a2b2d/worktree: null
home/agents/dde5c11b7ae2/drafts: null
home/agents/dde5c11b7ae2/ignored-journal.json: '{"files":[],"changes":[]}'
home/agents/dde5c11b7ae2/ignored-uncopied.json: '{"packages":[],"repositories":[]}'
home/agents/dde5c11b7ae2/ignored.json: '["node_modules",".venv","__pycache__",".pytest_cache",".mypy_cache",".ruff_cache",".tox",".gradle",".DS_Store",".*.sw[a-p]",".#*"]'
home/agents/dde5c11b7ae2/last.json: '{"listing":"eb210ba63a657d2500d0e86f3399449d71af9ff83274341737ad709a1d4eb744","id":"f4ee24db8b7d989a1de99c8922508631b75fb0f1"}'
home/agents/dde5c11b7ae2/reached.json: "1"
home/agents/dde5c11b7ae2/secrets.json: '{"hidden":[],"own":[]}'
home/agents/dde5c11b7ae2/seen.json: '[["README.md","11,1798699085359.0745,1798699085359.0745,10438410,33188","100644 a3dc20321d65c6f473f2b808c6ed71b630f20cb1"],["parts/T1.txt","","100644 6faceb00e164b69b4a989d2bd9f3fc5b61d5ac40"]]'
home/agents/dde5c11b7ae2/snapshots.git/HEAD: |
  ref: refs/heads/main
home/agents/dde5c11b7ae2/snapshots.git/config: |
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
home/agents/dde5c11b7ae2/snapshots.git/objects/61/9cc188b92dc9dd2bec95a8d8f93225be5ea19a: !!binary |-
  eAErKUpNVTA2ZzA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8IlnIwBA6xEi
home/agents/dde5c11b7ae2/snapshots.git/objects/6f/aceb00e164b69b4a989d2bd9f3fc5b61d5ac40: !!binary |-
  eAFLyslPUjBnKEgsKlEw
  5AIAIasECQ==
home/agents/dde5c11b7ae2/snapshots.git/objects/a3/dc20321d65c6f473f2b808c6ed71b630f20cb1: !!binary |-
  eAFLyslPUjA0ZHBUKCjK
  z0pNLtHjAgA50gWy
home/agents/dde5c11b7ae2/snapshots.git/objects/f4/ee24db8b7d989a1de99c8922508631b75fb0f1: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECgUJBaVFDP8
  vuX8OmC28aOfb2bOzVrz
  Leh0XtQjAEXGIVY=
home/agents/dde5c11b7ae2/snapshots.git/objects/fb/da43eb509b33e2f9ec999d6aacf652cb6e5ae2: !!binary |-
  eAErKUpNVTA2YTA0MDAz
  MVEIMdQrqShhyF/zmuFh
  yrbZXjPmat/8/Cc68eoa
  BwAq2hEl
home/agents/dde5c11b7ae2/snapshots.git/objects/pack: null
home/agents/dde5c11b7ae2/snapshots.git/refs: null
home/agents/dde5c11b7ae2/worktree/.git/HEAD: |
  ref: refs/heads/fix/T1
home/agents/dde5c11b7ae2/worktree/.git/config: |
  [core]
  	repositoryformatversion = 0
  	filemode = true
  	bare = false
  	logallrefupdates = true
  [remote "origin"]
  	url = /recorded/repository/.
  	fetch = +refs/heads/*:refs/remotes/origin/*
  [branch "main"]
  	remote = origin
  	merge = refs/heads/main
home/agents/dde5c11b7ae2/worktree/.git/index: !!binary |-
  RElSQwAAAAIAAAABazX4
  TRVnCmZrNfhNFWcKZgAA
  /gAAn0cKAACBpAAAAAAA
  AAAAAAAAC6PcIDIdZcb0
  c/K4CMbtcbYw8gyxAAlS
  RUFETUUubWQAVFJFRQAA
  ABkAMSAwCmGcwYi5Lcnd
  K+yVqNj5MiW+XqGaVNTC
  J0VwbIDrBk/B5T+0OUdi
  +4Y=
home/agents/dde5c11b7ae2/worktree/.git/logs/HEAD: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Stint maintainers <maintainers@users.noreply.stint.example> 1798699085 +0000	clone: from /recorded/repository/.
  5909abe1f137f5b6e79e2c29b44bb66e7c199f14 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Stint maintainers <maintainers@users.noreply.stint.example> 1798699085 +0000
home/agents/dde5c11b7ae2/worktree/.git/logs/refs/heads/fix/T1: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Stint maintainers <maintainers@users.noreply.stint.example> 1798699085 +0000
home/agents/dde5c11b7ae2/worktree/.git/logs/refs/heads/main: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Stint maintainers <maintainers@users.noreply.stint.example> 1798699085 +0000	clone: from /recorded/repository/.
home/agents/dde5c11b7ae2/worktree/.git/logs/refs/remotes/origin/HEAD: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Stint maintainers <maintainers@users.noreply.stint.example> 1798699085 +0000	clone: from /recorded/repository/.
home/agents/dde5c11b7ae2/worktree/.git/objects/info/alternates: |
  /recorded/repository/.git/objects
home/agents/dde5c11b7ae2/worktree/.git/objects/pack: null
home/agents/dde5c11b7ae2/worktree/.git/packed-refs: |
  # pack-refs with: peeled fully-peeled sorted 
  fe760cc89be45604a13faa85b3160581c26372ef refs/remotes/origin/fix/T0
  5909abe1f137f5b6e79e2c29b44bb66e7c199f14 refs/remotes/origin/main
home/agents/dde5c11b7ae2/worktree/.git/refs/heads/fix/T1: |
  5909abe1f137f5b6e79e2c29b44bb66e7c199f14
home/agents/dde5c11b7ae2/worktree/.git/refs/heads/main: |
  5909abe1f137f5b6e79e2c29b44bb66e7c199f14
home/agents/dde5c11b7ae2/worktree/.git/refs/remotes/origin/HEAD: |
  ref: refs/remotes/origin/main
home/agents/dde5c11b7ae2/worktree/.git/refs/tags: null
home/agents/dde5c11b7ae2/worktree/README.md: |
  A project.
home/agents/dde5c11b7ae2/worktree/parts/T1.txt: |
  part 1
images/.stint/job.json: |
  {"job":"93be8cec602f"}
images/progress.json: |
  {
    "job": "93be8cec602f",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 1,
    "total": 3,
    "done": 1,
    "ok": 1,
    "duplicate": 0,
    "empty": 0,
    "failed": 0,
    "updatedAt": "2026-12-31T06:38:20.966Z"
  }
images/results.jsonl: |
  {"index":0,"id":null,"source":"0.png","status":"ok","output":"A grey square.","duplicateOf":null,"error":null}
images/summaries/0.png.md: |
  [0] A grey square.
images/summaries/1.png.md: ""
images/summaries/2.png.md: ""
indexed/.stint/job.json: |
  {"job":"e5e863deb89e"}
indexed/index.md: |
  - [south](summaries/depots.jsonl.md#L1) · depots.jsonl · 2 records, 0–2 — The writer of record e528bb08a4ba makes one main point, backs it up briefly and ends without a plea.
  - [north](summaries/depots.jsonl.md#L2) · depots.jsonl · 2 records, 1–3 — The writer of record 8e40ac142be6 makes one main point, backs it up briefly and ends without a plea.
indexed/progress.json: |
  {
    "job": "e5e863deb89e",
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
    "updatedAt": "2026-12-31T06:37:07.229Z"
  }
indexed/results.jsonl: |
  {"index":0,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record 62b429b9bb1c makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record ba814ca01973 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record 15aaf8e46aee makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":3,"id":null,"source":"depots.jsonl","status":"ok","output":"The writer of record c90550274f10 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
indexed/summaries/depots.jsonl.md: |
  [0] The writer of record 62b429b9bb1c makes one main point, backs it up briefly and ends without a plea.
  [1] The writer of record ba814ca01973 makes one main point, backs it up briefly and ends without a plea.
  [2] The writer of record 15aaf8e46aee makes one main point, backs it up briefly and ends without a plea.
  [3] The writer of record c90550274f10 makes one main point, backs it up briefly and ends without a plea.
job-files/agent-new-keys.yaml: |
  kind: agent
  provider: openai
  model: gpt-5-mini
  brief: Survey the code.
  branch: survey
  index: chats
  secrets: [config/live.yaml, "!.env.test"]
  checks: none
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
job-files/batch-fleet.yaml: |
  steps:
    - name: fix
      limits: { concurrency: 1 }
      agent:
        brief: "{{ text }}"
        branch: "fix/{{ id }}"
        tools: [write]
        checks: [{ exists: "parts/{{ id }}.txt" }]
job-files/batch-images.yaml: |
  prompt: "Describe the picture: {{ text }}"
  limits: { concurrency: 1 }
job-files/batch-new-keys.yaml: |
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
job-files/batch-step-keys.yaml: |
  steps:
    - name: gist
      provider: vertex
      model: claude-haiku-5-5
      effort: none
      brief: You keep the log of a depot.
      prompt: "What happened? {{ text }}"
      rules: [Write one line.]
      checks: [{ maxWords: 30 }]
      combine: join
      retrieve: true
      limits: { maxTokens: 200, windowTokens: 8000, pack: 4, mode: realtime, attempts: 2, fallbackModel: claude-sonnet-5-6 }
job-files/batch-themes.yaml: |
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
openai.jsonl: |
  {"id":"r0","role":"user","text":"Barrel 0"}
  {"id":"r1","role":"user","text":"Barrel 1"}
  {"id":"r2","role":"user","text":"Barrel 0"}
  {"id":"r3","role":"user","text":"Barrel 3"}
  {"id":"r4","role":"user","text":" "}
  {"id":"r5","role":"user","text":"Barrel 5"}
  {"id":"r6","role":"user","text":"Forbidden Barrel 6"}
  {"id":"r7","role":"user","text":"Barrel 7"}
  {"id":"r8","role":"user","text":"Barrel 8"}
  {"id":"r9","role":"user","text":"Barrel 9"}
  {"id":"r10","role":"user","text":"Barrel 8"}
  {"id":"r11","role":"user","text":"Barrel 11"}
  {"id":"r12","role":"user","text":" "}
  {"id":"r13","role":"user","text":"Barrel 13"}
  {"id":"r14","role":"user","text":"Forbidden Barrel 14"}
  {"id":"r15","role":"user","text":"Barrel 15"}
  {"id":"r16","role":"user","text":"Barrel 16"}
  {"id":"r17","role":"user","text":"Barrel 17"}
  {"id":"r18","role":"user","text":"Barrel 16"}
  {"id":"r19","role":"user","text":"Barrel 19"}
  {"id":"r20","role":"user","text":" "}
  {"id":"r21","role":"user","text":"Barrel 21"}
  {"id":"r22","role":"user","text":"Forbidden Barrel 22"}
  {"id":"r23","role":"user","text":"Barrel 23"}
openai/.stint/job.json: |
  {"job":"4b6453fb6c5e"}
openai/progress.json: |
  {
    "job": "4b6453fb6c5e",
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
    "updatedAt": "2026-12-31T06:38:21.042Z"
  }
openai/results.jsonl: |
  {"index":0,"id":"r0","source":"openai.jsonl","status":"ok","output":"The writer of record 6b5eff1d648e makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"openai.jsonl","status":"ok","output":"The writer of record 5dbd740b5715 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"openai.jsonl","status":"duplicate","output":"The writer of record 6b5eff1d648e makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"openai.jsonl","status":"ok","output":"The writer of record 3484b974ee6e makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"openai.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"openai.jsonl","status":"ok","output":"The writer of record fdd55c802009 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
openai/summaries/openai.jsonl.md: |
  [0] user: The writer of record 6b5eff1d648e makes one main point, backs it up briefly and ends without a plea.
  [1] user: The writer of record 5dbd740b5715 makes one main point, backs it up briefly and ends without a plea.
  [2] user: Duplicate of record [0] (The writer of record 6b5eff1d648e makes one main point, backs it up briefly and ends without a plea.)
  [3] user: The writer of record 3484b974ee6e makes one main point, backs it up briefly and ends without a plea.
  [4] user: (empty)
  [5] user: The writer of record fdd55c802009 makes one main point, backs it up briefly and ends without a plea.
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
  {"job":"e54ce554911d"}
packed/progress.json: |
  {
    "job": "e54ce554911d",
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
    "updatedAt": "2026-12-31T06:38:33.197Z"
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
  {"job":"5d62ff1e7f66"}
paused/progress.json: |
  {
    "job": "5d62ff1e7f66",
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
    "updatedAt": "2026-12-31T06:37:51.801Z"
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
pictures/0.png: !!binary |-
  iVBORw0KGgoAAAANSUhE
  UgAAAB4AAAAeCAAAAAAA
  AAAAAAAAEUlEQVR4nGNg
  GAWjYBQMXgAAA6IAAQAA
  AAAAAAAASUVORAAAAAA=
pictures/1.png: !!binary |-
  iVBORw0KGgoAAAANSUhE
  UgAAAB8AAAAeCAAAAAAA
  AAAAAAAAEUlEQVR4nGNg
  GAWjYBQMVQAAA8AAAQAA
  AAAAAAAASUVORAAAAAA=
pictures/2.png: !!binary |-
  iVBORw0KGgoAAAANSUhE
  UgAAACAAAAAeCAAAAAAA
  AAAAAAAAEUlEQVR4nGNg
  GAWjYBQMTwAAA94AAQAA
  AAAAAAAASUVORAAAAAA=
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
  {"job":"014da76842eb"}
realtime/progress.json: |
  {
    "job": "014da76842eb",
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
    "updatedAt": "2026-12-31T06:38:32.184Z"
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
repository/.git/COMMIT_EDITMSG: |
  Start
repository/.git/HEAD: |
  ref: refs/heads/main
repository/.git/config: |
  [core]
  	repositoryformatversion = 0
  	filemode = true
  	bare = false
  	logallrefupdates = true
repository/.git/index: !!binary |-
  RElSQwAAAAIAAAABazX4
  IjRlpNJrNfgiNGWk0gAA
  /gAAn0FzAACBpAAAAAAA
  AAAAAAAAC6PcIDIdZcb0
  c/K4CMbtcbYw8gyxAAlS
  RUFETUUubWQAVFJFRQAA
  ABkAMSAwCmGcwYi5Lcnd
  K+yVqNj5MiW+XqGaTcVx
  s2H4dyZ/fuu65Cbuauxj
  IOA=
repository/.git/logs/HEAD: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Tester <tester@example.com> 1798699043 +0000	commit (initial): Start
repository/.git/logs/refs/heads/fix/T0: |
  0000000000000000000000000000000000000000 fe760cc89be45604a13faa85b3160581c26372ef Stint maintainers <maintainers@users.noreply.stint.example> 1798699083 +0000	stint
repository/.git/logs/refs/heads/main: |
  0000000000000000000000000000000000000000 5909abe1f137f5b6e79e2c29b44bb66e7c199f14 Tester <tester@example.com> 1798699043 +0000	commit (initial): Start
repository/.git/objects/59/09abe1f137f5b6e79e2c29b44bb66e7c199f14: !!binary |-
  eAGVjUEKQjEMRF33FNkL
  0vTb2oCId9ALpGlEwVKp
  ETy+1Rs4m4HHPEZ6azcD
  TH5lQxUSkgjmXChUoVpD
  UaHIueYLLSHEolEZiR2/
  7NoHnPVpOmBvvz7qm9vj
  rhvp7QC4o5yI/HaBtZ9x
  k86z7/4vzZ2Mh7kP94A0
  kw==
repository/.git/objects/61/9cc188b92dc9dd2bec95a8d8f93225be5ea19a: !!binary |-
  eAErKUpNVTA2ZzA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8IlnIwBA6xEi
repository/.git/objects/67/e4917de9d31219d7bfe2f7a7b88de683323b88: !!binary |-
  eAErKUpNVTCzZDA0MDAz
  MVEIcnV08XXVy01hWHxH
  wUg29diX4k87OI69Ldxm
  8Ilno4kBECgUJBaVFDM8
  67rayLJzV+aqaW6RgZun
  F6hL9PoBACyoHg8=
repository/.git/objects/93/c80f14b5b5c342d9a1df05ec0e00db5ade5d7e: !!binary |-
  eAFLyslPUjBnKEgsKlEw
  4AIAIakECA==
repository/.git/objects/a3/dc20321d65c6f473f2b808c6ed71b630f20cb1: !!binary |-
  eAFLyslPUjA0ZHBUKCjK
  z0pNLtHjAgA50gWy
repository/.git/objects/e6/8ad58104b9ba69aa96465951b3977027188d4e: !!binary |-
  eAErKUpNVTA2YTA0MDAz
  MVEIMdArqShhmHyCX2Tr
  1sNONxfeZ33Dx3A76l5s
  HQAekQ/M
repository/.git/objects/fe/760cc89be45604a13faa85b3160581c26372ef: !!binary |-
  eAG1UdlKxEAQ9Hm+ot81
  2TmSOYKIIvjg6/oDc/Sw
  wRxLZhbj39suCPoBNjR0
  dVE0VR3XeR4rdLK/qRsi
  aIOdEyahS0pI4ZIJGWU2
  3gRrE2qrlFQ0srPfcKnQ
  O+58QJGFMrkPGo1DGaUL
  XReCJhiFc1l0zF/qad3g
  iJgg92ilThFmPy6VGrcC
  97/A46XQql3WDc/TZ+ub
  QrLmR9bi7ufzhA8gjLPa
  OW4V3HIqFq92Kv77IfaU
  ElAGFThjL+OEZWAN+JTI
  3ve6HN54W/fK2PMJ4/uV
  xX0stfyhB8iexAkCZjJ7
  R2QpWGBZPxg7VkqneV3D
  AN5weoP0MsjEvgB+HYnA
repository/.git/objects/info: null
repository/.git/objects/pack: null
repository/.git/refs/heads/fix/T0: |
  fe760cc89be45604a13faa85b3160581c26372ef
repository/.git/refs/heads/main: |
  5909abe1f137f5b6e79e2c29b44bb66e7c199f14
repository/.git/refs/tags: null
repository/README.md: |
  A project.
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
  {"job":"d777b8ff0de4"}
scheduled/found/2026-12-31T06-37-10-486Z/results.jsonl: |
  {"index":0,"id":"r0","source":"scheduled.jsonl","status":"ok","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":1,"id":"r1","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2a4b48a69824 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":2,"id":"r2","source":"scheduled.jsonl","status":"duplicate","output":"The writer of record be48c1be8e11 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":0,"error":null}
  {"index":3,"id":"r3","source":"scheduled.jsonl","status":"ok","output":"The writer of record d77642733b24 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":4,"id":"r4","source":"scheduled.jsonl","status":"empty","output":null,"duplicateOf":null,"error":null}
  {"index":5,"id":"r5","source":"scheduled.jsonl","status":"ok","output":"The writer of record 357ca65218d0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  {"index":6,"id":"r6","source":"scheduled.jsonl","status":"failed","output":null,"duplicateOf":null,"error":"the model refused"}
  {"index":7,"id":"r7","source":"scheduled.jsonl","status":"ok","output":"The writer of record 2e51693f4cb0 makes one main point, backs it up briefly and ends without a plea.","duplicateOf":null,"error":null}
  Not a result.
scheduled/found/2026-12-31T06-37-10-486Z/summaries/scheduled.jsonl.md: |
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
    "job": "d777b8ff0de4",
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
    "updatedAt": "2026-12-31T06:37:20.727Z"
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
  {"job":"c45746721264"}
shipped/progress.json: |
  {
    "job": "c45746721264",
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
    "updatedAt": "2026-12-31T06:38:00.581Z"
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
themes.jsonl: |
  {"id":"m0","text":"Van #0# came late."}
  {"id":"m1","text":"Van #1# came late."}
  {"id":"m2","text":"Van #2# came late."}
  {"id":"m3","text":"Van #3# came late."}
  {"id":"m4","text":"Van #4# came late."}
  {"id":"m5","text":"Van #5# came late."}
themes/.stint/job.json: |
  {"job":"25dea9768bec"}
themes/progress.json: |
  {
    "job": "25dea9768bec",
    "state": "running",
    "reason": null,
    "revision": 1,
    "cursor": 6,
    "total": 6,
    "done": 6,
    "ok": 6,
    "duplicate": 0,
    "empty": 0,
    "failed": 0,
    "steps": [
      {
        "name": "triage",
        "model": "claude-haiku-5-5",
        "state": "done",
        "total": 6,
        "done": 6,
        "ok": 6,
        "duplicate": 0,
        "empty": 0,
        "skipped": 0,
        "failed": 0
      },
      {
        "name": "found",
        "model": "claude-haiku-5-5",
        "state": "done",
        "total": 6,
        "done": 6,
        "ok": 4,
        "duplicate": 0,
        "empty": 0,
        "skipped": 2,
        "failed": 0
      },
      {
        "name": "theme",
        "model": "claude-haiku-5-5",
        "state": "running",
        "total": 6,
        "done": 2,
        "ok": 2,
        "duplicate": 0,
        "empty": 0,
        "skipped": 0,
        "failed": 0
      },
      {
        "name": "report",
        "model": "claude-haiku-5-5",
        "state": "waiting",
        "total": 0,
        "done": 0,
        "ok": 0,
        "duplicate": 0,
        "empty": 0,
        "skipped": 0,
        "failed": 0
      }
    ],
    "updatedAt": "2026-12-31T06:38:31.964Z"
  }
themes/results.jsonl: ""
themes/steps/found.jsonl: |
  {"index":0,"id":"m0","source":"themes.jsonl","status":"skipped","output":null,"duplicateOf":null,"error":null,"from":[0]}
  {"index":1,"id":"m1","source":"themes.jsonl","status":"ok","output":{"problems":["Torn: parcel #1#"]},"duplicateOf":null,"error":null,"from":[1]}
  {"index":2,"id":"m2","source":"themes.jsonl","status":"ok","output":{"problems":["Lost: parcel #2#","Billing: parcel #2#"]},"duplicateOf":null,"error":null,"from":[2]}
  {"index":3,"id":"m3","source":"themes.jsonl","status":"skipped","output":null,"duplicateOf":null,"error":null,"from":[3]}
  {"index":4,"id":"m4","source":"themes.jsonl","status":"ok","output":{"problems":["Late: parcel #4#","Torn: parcel #4#"]},"duplicateOf":null,"error":null,"from":[4]}
  {"index":5,"id":"m5","source":"themes.jsonl","status":"ok","output":{"problems":["Torn: parcel #5#"]},"duplicateOf":null,"error":null,"from":[5]}
themes/steps/report.jsonl: ""
themes/steps/theme.jsonl: |
  {"index":0,"id":"m1","source":"themes.jsonl","status":"ok","output":"Torn","duplicateOf":null,"error":null,"from":[1],"item":"Torn: parcel #1#"}
  {"index":1,"id":"m2","source":"themes.jsonl","status":"ok","output":"Lost","duplicateOf":null,"error":null,"from":[2],"item":"Lost: parcel #2#"}
themes/steps/triage.jsonl: |
  {"index":0,"id":"m0","source":"themes.jsonl","status":"ok","output":"other","duplicateOf":null,"error":null,"from":[0]}
  {"index":1,"id":"m1","source":"themes.jsonl","status":"ok","output":"complaint","duplicateOf":null,"error":null,"from":[1]}
  {"index":2,"id":"m2","source":"themes.jsonl","status":"ok","output":"complaint","duplicateOf":null,"error":null,"from":[2]}
  {"index":3,"id":"m3","source":"themes.jsonl","status":"ok","output":"other","duplicateOf":null,"error":null,"from":[3]}
  {"index":4,"id":"m4","source":"themes.jsonl","status":"ok","output":"complaint","duplicateOf":null,"error":null,"from":[4]}
  {"index":5,"id":"m5","source":"themes.jsonl","status":"ok","output":"complaint","duplicateOf":null,"error":null,"from":[5]}
tickets.jsonl: |
  {"id":"T0","text":"Add part #0#."}
  {"id":"T1","text":"Add part #1#."}
workspace/README.md: |
  A project.
workspace/notes/latest.txt: |
  edited step 4
