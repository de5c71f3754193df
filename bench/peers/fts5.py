"""SQLite's FTS5 on the search benchmark: python3 fts5.py MESSAGES.jsonl QUESTIONS.jsonl DATABASE

Any word may match, ranked by FTS5's BM25 over Porter stems. Questions that name a conversation search a table of
that conversation alone. Prints the seconds taken to index, and each question's first ten ids and seconds.
"""

import json
import re
import sqlite3
import sys
import time

messages_path, questions_path, database_path = sys.argv[1:]
with open(questions_path, encoding="utf-8") as file:
    questions = [json.loads(line) for line in file]
scopes = {question.get("conversation") for question in questions}
tables = {scope: f"t{number}" for number, scope in enumerate(scopes)}

database = sqlite3.connect(database_path)
started = time.perf_counter()
ids = []
for table in tables.values():
    database.execute(f"create virtual table {table} using fts5(text, content='', tokenize='porter unicode61')")
with open(messages_path, encoding="utf-8") as file:
    for line in file:
        message = json.loads(line)
        table = tables.get(None) or tables.get(message["conversation"])
        if table:
            text = f"{message['role']}: {message['text']}".encode(errors="replace").decode()
            database.execute(f"insert into {table} (rowid, text) values (?, ?)", (len(ids), text))
            ids.append(message["id"])
database.commit()
index_seconds = time.perf_counter() - started

answers = []
for question in questions:
    table = tables[question.get("conversation")]
    words = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", question["question"].lower())))
    started = time.perf_counter()
    rows = database.execute(f"select rowid from {table} where {table} match ? order by rank limit 10", (words,))
    found = [ids[rowid] for (rowid,) in rows]
    answers.append({"ids": found, "seconds": time.perf_counter() - started})

print(json.dumps({"version": sqlite3.sqlite_version, "indexSeconds": index_seconds, "answers": answers}))
