-- The index is derived from the ledger, and is built again in its new form.
DROP TABLE "stint"."search_documents" CASCADE;--> statement-breakpoint
DROP TABLE "stint"."search_entries" CASCADE;--> statement-breakpoint
DELETE FROM "stint"."search_passes";--> statement-breakpoint
CREATE TABLE "stint"."search_buckets" (
	"segment_id" integer NOT NULL,
	"bucket" integer NOT NULL,
	"terms" text[] NOT NULL,
	"postings" "bytea"[] NOT NULL,
	CONSTRAINT "search_buckets_segment_id_bucket_pk" PRIMARY KEY("segment_id","bucket")
);
--> statement-breakpoint
CREATE TABLE "stint"."search_segments" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."search_segments_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"pass_id" integer NOT NULL,
	"first" integer NOT NULL,
	"digest" "bytea" NOT NULL,
	"pending" integer NOT NULL,
	"embedded" boolean DEFAULT false NOT NULL,
	"lengths" "bytea" NOT NULL,
	"links" "bytea" NOT NULL,
	"source" text NOT NULL,
	"conversation" text NOT NULL,
	"role" text NOT NULL,
	"time" text NOT NULL,
	"embedding_keys" "bytea"[] NOT NULL,
	CONSTRAINT "search_segments_passId_first_unique" UNIQUE("pass_id","first")
);
--> statement-breakpoint
CREATE TABLE "stint"."search_similar_jobs" (
	"job_id" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."search_vectors" (
	"job_id" text NOT NULL,
	"key" "bytea" NOT NULL,
	"vector" "bytea" NOT NULL,
	CONSTRAINT "search_vectors_key_job_id_pk" PRIMARY KEY("key","job_id")
);
--> statement-breakpoint
ALTER TABLE "stint"."search_buckets" ADD CONSTRAINT "search_buckets_segment_id_search_segments_id_fk" FOREIGN KEY ("segment_id") REFERENCES "stint"."search_segments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_segments" ADD CONSTRAINT "search_segments_pass_id_search_passes_pass_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."search_passes"("pass_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_similar_jobs" ADD CONSTRAINT "search_similar_jobs_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_vectors" ADD CONSTRAINT "search_vectors_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "search_vectors_job_id_index" ON "stint"."search_vectors" USING btree ("job_id");--> statement-breakpoint
-- Postings are packed already, and compressing them again would only slow every search.
ALTER TABLE "stint"."search_buckets" ALTER COLUMN "postings" SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);--> statement-breakpoint
ALTER TABLE "stint"."search_segments" ALTER COLUMN "lengths" SET STORAGE EXTERNAL, ALTER COLUMN "embedding_keys" SET STORAGE EXTERNAL;
