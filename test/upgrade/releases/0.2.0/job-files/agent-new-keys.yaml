kind: agent
provider: openai
model: gpt-5-mini
brief: Survey the code.
branch: survey
index: chats
secrets: [config/live.yaml, "!.env.test"]
checks: none
