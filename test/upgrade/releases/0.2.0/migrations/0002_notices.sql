ALTER TABLE "stint"."notices" ADD COLUMN "told" text;--> statement-breakpoint
ALTER TABLE "stint"."notices" ADD COLUMN "failed_run" text;--> statement-breakpoint
ALTER TABLE "stint"."schedules" ADD COLUMN "timer" text;