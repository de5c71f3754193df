CREATE TABLE "stint"."fleet_members" (
	"job_id" text PRIMARY KEY NOT NULL,
	"step" text NOT NULL,
	"key" "bytea" NOT NULL,
	"index" integer NOT NULL,
	"row_id" text,
	"reported" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
ALTER TABLE "stint"."agents" ADD COLUMN "branch" text;--> statement-breakpoint
ALTER TABLE "stint"."tasks" ADD COLUMN "request" text;--> statement-breakpoint
ALTER TABLE "stint"."tasks" ADD COLUMN "failed_at_first" text;--> statement-breakpoint
ALTER TABLE "stint"."tool_calls" ADD COLUMN "context" text;--> statement-breakpoint
ALTER TABLE "stint"."jobs" ADD COLUMN "branch" text;--> statement-breakpoint
ALTER TABLE "stint"."jobs" ADD COLUMN "parent_id" text;--> statement-breakpoint
ALTER TABLE "stint"."fleet_members" ADD CONSTRAINT "fleet_members_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."jobs" ADD CONSTRAINT "jobs_parent_id_jobs_id_fk" FOREIGN KEY ("parent_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "jobs_parent_id_index" ON "stint"."jobs" USING btree ("parent_id");