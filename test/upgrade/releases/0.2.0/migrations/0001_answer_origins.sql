ALTER TABLE "stint"."answers" ADD COLUMN "combined" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."answers" ADD COLUMN "model" text;--> statement-breakpoint
ALTER TABLE "stint"."answers" ADD COLUMN "packed" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."answers" DROP CONSTRAINT "answers_key_job_id_pk";--> statement-breakpoint
ALTER TABLE "stint"."answers" ADD CONSTRAINT "answers_key_job_id_combined_pk" PRIMARY KEY("key","job_id","combined");--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD COLUMN "failed_in_a_row" integer DEFAULT 0;--> statement-breakpoint
ALTER TABLE "stint"."records" ADD COLUMN "combined" text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."records" ADD COLUMN "corrected" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."records" ADD COLUMN "carried" text;--> statement-breakpoint

-- Where each stored answer came from is worked out from the calls that finished for its key.
CREATE TEMPORARY TABLE finished_calls ON COMMIT DROP AS
SELECT lease.job_id, link.key, link.lease_id, link.call, call."window", call.created_at,
  substring(frame.text FROM '^\{"model":"([^"]*)"') AS model,
  count(*) OVER (PARTITION BY link.lease_id, link.call) > 1 AS packed
FROM stint.call_records link
  JOIN stint.calls call ON (call.lease_id, call.number) = (link.lease_id, link.call)
  JOIN stint.leases lease ON lease.id = link.lease_id
  JOIN stint.blocks frame ON (frame.job_id, frame.hash) = (lease.job_id, substring(call."window" FOR 32))
WHERE call.outcome IN ('end_turn', 'stop_sequence');--> statement-breakpoint
ANALYZE finished_calls;--> statement-breakpoint

-- The last call gave the answer, and it merged pieces if its instruction says so.
UPDATE stint.answers SET model = last.model, packed = last.packed,
  combined = CASE WHEN last.merges THEN 'merge' ELSE '' END
FROM (
  SELECT DISTINCT ON (job_id, key) job_id, key, model, packed, EXISTS (
    SELECT FROM generate_series(33, length("window"), 32) AS start
      JOIN stint.blocks block ON (block.job_id, block.hash) = (call.job_id, substring("window" FROM start FOR 32))
    WHERE call.calls > 1 AND block.text LIKE E'\n%\nThe record was too long for one window, so it holds the answers%'
  ) AS merges
  FROM (SELECT *, count(*) OVER (PARTITION BY job_id, key) AS calls FROM finished_calls) call
  ORDER BY job_id, key, lease_id DESC, call DESC
) last
WHERE (answers.job_id, answers.key) = (last.job_id, last.key);--> statement-breakpoint

UPDATE stint.records SET combined = 'merge' FROM stint.answers
WHERE (answers.key, answers.job_id, answers.combined) = (records.key, records.answered_by, 'merge');--> statement-breakpoint

-- A fallback model's answer for a piece makes the merged answer the fallback's. The piece's own answer has no
-- link to its call, but the two were committed together.
CREATE TEMPORARY TABLE fallback_pieces ON COMMIT DROP AS
SELECT DISTINCT call.job_id, call.key, call.model, call.created_at
FROM finished_calls call
  JOIN stint.records record ON (record.key, record.answered_by, record.combined) = (call.key, call.job_id, 'merge')
  JOIN stint.passes pass ON pass.id = record.pass_id
WHERE call.model <> substring(pass.brief FROM '"model":"([^"]*)"');--> statement-breakpoint
UPDATE stint.answers SET model = piece.model FROM fallback_pieces piece
WHERE answers.job_id = piece.job_id
  AND (answers.key = piece.key OR answers.model IS NULL AND answers.created_at = piece.created_at);--> statement-breakpoint

UPDATE stint.records SET corrected = true FROM stint.corrections
WHERE (corrections.key, corrections.job_id) = (records.key, records.answered_by);--> statement-breakpoint

-- Groups are always merged. A job with its own prompt whose answers were merged goes on merging, and so keeps them.
UPDATE stint.passes SET brief = regexp_replace(brief, '\}$', ',"combine":"merge"}')
WHERE kind = 'groups' OR revision_id IN (
  SELECT revision_id FROM stint.passes
  WHERE kind = 'records' AND id IN (SELECT pass_id FROM stint.records WHERE combined = 'merge')
    AND brief LIKE '%"labels":null%' AND brief NOT LIKE '%"prompt":"Summarise the record in one line: {{ text }}"%'
);--> statement-breakpoint
UPDATE stint.jobs SET options = regexp_replace(options, '\}$', ',"combine":"merge"}')
WHERE (
  SELECT brief LIKE '%,"combine":"merge"}' FROM stint.passes JOIN stint.revisions ON revisions.id = revision_id
  WHERE job_id = jobs.id AND kind = 'records' ORDER BY number DESC LIMIT 1
);
