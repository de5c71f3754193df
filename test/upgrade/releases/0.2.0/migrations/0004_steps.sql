CREATE TABLE "stint"."label_sets" (
	"job_id" text NOT NULL,
	"step" text NOT NULL,
	"set" text NOT NULL,
	CONSTRAINT "label_sets_job_id_step_pk" PRIMARY KEY("job_id","step")
);
--> statement-breakpoint
ALTER TABLE "stint"."passes" DROP CONSTRAINT "passes_revisionId_kind_unique";--> statement-breakpoint
ALTER TABLE "stint"."corrections" ADD COLUMN "step" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD COLUMN "step" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
UPDATE "stint"."passes" SET "step" = 1 WHERE "kind" = 'groups';--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD COLUMN "name" text;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD COLUMN "skipped" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."records" ADD COLUMN "derived" text;--> statement-breakpoint
ALTER TABLE "stint"."revisions" ADD COLUMN "plan" text;--> statement-breakpoint
ALTER TABLE "stint"."label_sets" ADD CONSTRAINT "label_sets_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD CONSTRAINT "passes_revisionId_step_kind_unique" UNIQUE("revision_id","step","kind");