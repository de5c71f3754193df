ALTER TABLE "stint"."jobs" RENAME COLUMN "course" TO "run_state";--> statement-breakpoint
ALTER TABLE "stint"."actions" RENAME TO "tool_calls";--> statement-breakpoint
ALTER TABLE "stint"."tool_calls" RENAME CONSTRAINT "actions_job_id_turn_position_pk" TO "tool_calls_job_id_turn_position_pk";--> statement-breakpoint
ALTER TABLE "stint"."tool_calls" RENAME CONSTRAINT "actions_job_id_jobs_id_fk" TO "tool_calls_job_id_jobs_id_fk";--> statement-breakpoint
ALTER INDEX "stint"."actions_job_id_digest_index" RENAME TO "tool_calls_job_id_digest_index";--> statement-breakpoint

-- The rate limiter's state has another shape. It is learned again from the next reply.
DELETE FROM "stint"."allowances";--> statement-breakpoint

-- These two stop reasons counted as finished, and a stint that is under way must keep its windows.
UPDATE "stint"."turns" SET stop_reason = 'end_turn' WHERE stop_reason IN ('none', 'stop_sequence');
