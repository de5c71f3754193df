# yaml-language-server: $schema=../../../docs/agent.schema.json
# mkdir -p stint-out && cp -r examples/agents/mail/workspace stint-out/mail
# stint agent examples/agents/mail/job.yaml --workspace stint-out/mail
# The server imports the MCP SDK from Stint's node_modules, so keep the copy inside Stint's folder.
kind: agent
brief: Reply once to each message in the inbox, using only the facts in FACTS.md.
context: FACTS.md
tools: [mail]
mcp:
  mail:
    command: node
    args: [mail-server.mjs]
    effects: { inbox: read-only, sent: read-only }
rules:
  - text: Mail to any address outside example.com needs a person's approval.
    approve:
      tool: mail__send
      argument: [to, cc]
      outside: example.com
checks:
  - run: node check-replies.mjs
    depends: inbox.json
limits:
  budget: 1
