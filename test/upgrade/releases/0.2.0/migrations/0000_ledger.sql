CREATE TABLE "stint"."actions" (
	"job_id" text NOT NULL,
	"turn" integer NOT NULL,
	"position" integer NOT NULL,
	"state" text NOT NULL,
	"digest" "bytea" NOT NULL,
	"fingerprint" "bytea",
	"why" text,
	"approved_at" timestamp with time zone,
	"outside" boolean DEFAULT false NOT NULL,
	"doubtful" boolean DEFAULT false NOT NULL,
	"tried" text NOT NULL,
	"result" text DEFAULT '' NOT NULL,
	"failed" boolean DEFAULT false NOT NULL,
	CONSTRAINT "actions_job_id_turn_position_pk" PRIMARY KEY("job_id","turn","position")
);
--> statement-breakpoint
CREATE TABLE "stint"."agents" (
	"job_id" text PRIMARY KEY NOT NULL,
	"plan" text NOT NULL,
	"prepared" boolean DEFAULT false NOT NULL,
	"warned" boolean DEFAULT false NOT NULL,
	"snapshot" text DEFAULT '' NOT NULL,
	"baseline" text DEFAULT '' NOT NULL,
	"writing" boolean DEFAULT false NOT NULL,
	"rewrite" text,
	"undone" text,
	"stint" integer,
	"restart" boolean DEFAULT false NOT NULL,
	"count_from" integer DEFAULT 0 NOT NULL,
	"idle_stints" integer DEFAULT 0 NOT NULL,
	"refusals" integer DEFAULT 0 NOT NULL,
	"milliseconds" double precision DEFAULT 0 NOT NULL,
	"wake_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "stint"."check_runs" (
	"job_id" text NOT NULL,
	"task" integer NOT NULL,
	"snapshot" text NOT NULL,
	"results" text NOT NULL,
	CONSTRAINT "check_runs_job_id_task_pk" PRIMARY KEY("job_id","task")
);
--> statement-breakpoint
CREATE TABLE "stint"."entries" (
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"task" integer,
	"kind" text NOT NULL,
	"text" text NOT NULL,
	"reason" text,
	"evidence" text,
	"verified" boolean DEFAULT false NOT NULL,
	"question" boolean DEFAULT false NOT NULL,
	"author" text NOT NULL,
	"turn" integer NOT NULL,
	"ended" text,
	"replaced_by" integer,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "entries_job_id_number_pk" PRIMARY KEY("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."outputs" (
	"job_id" text NOT NULL,
	"handle" text NOT NULL,
	"text" text NOT NULL,
	CONSTRAINT "outputs_job_id_handle_pk" PRIMARY KEY("job_id","handle")
);
--> statement-breakpoint
CREATE TABLE "stint"."snapshots" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."snapshots_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"turn" integer NOT NULL,
	"snapshot" text NOT NULL,
	"cause" text NOT NULL,
	"accepted" text
);
--> statement-breakpoint
CREATE TABLE "stint"."stints" (
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"task" integer NOT NULL,
	"from_turn" integer NOT NULL,
	"head" text NOT NULL,
	"test" text,
	"wrong_answers" integer DEFAULT 0 NOT NULL,
	"progress" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "stints_job_id_number_pk" PRIMARY KEY("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."tasks" (
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"phase" integer NOT NULL,
	"item" integer DEFAULT 0 NOT NULL,
	"items" integer DEFAULT 0 NOT NULL,
	"values" text,
	"tools" text,
	"baseline" text NOT NULL,
	"next" text,
	"from_turn" integer NOT NULL,
	"done_turn" integer,
	"summary" text,
	CONSTRAINT "tasks_job_id_number_pk" PRIMARY KEY("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."told_rules" (
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"text" text NOT NULL,
	"withdrawn" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "told_rules_job_id_number_pk" PRIMARY KEY("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."turns" (
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"stint" integer NOT NULL,
	"lease_id" integer NOT NULL,
	"call" integer NOT NULL,
	"closing" text NOT NULL,
	"follows" boolean NOT NULL,
	"last" boolean NOT NULL,
	"max_tokens" integer NOT NULL,
	"reply" text NOT NULL,
	"stop_reason" text NOT NULL,
	"requests" integer NOT NULL,
	"window_tokens" integer NOT NULL,
	"reply_tokens" integer NOT NULL,
	CONSTRAINT "turns_job_id_number_pk" PRIMARY KEY("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."controls" (
	"job_id" text NOT NULL,
	"id" text NOT NULL,
	"name" text NOT NULL,
	"refusal" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "controls_job_id_id_pk" PRIMARY KEY("job_id","id")
);
--> statement-breakpoint
CREATE TABLE "stint"."custom_workers" (
	"id" text PRIMARY KEY NOT NULL,
	"host" text NOT NULL,
	"code" text[] NOT NULL,
	"endpoints" text[] NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."deliveries" (
	"job_id" text NOT NULL,
	"hook" text NOT NULL,
	"generation_id" integer,
	"cursor" integer DEFAULT 0 NOT NULL,
	"epoch" integer DEFAULT 0 NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"holder" text,
	"due_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "deliveries_job_id_hook_pk" PRIMARY KEY("job_id","hook")
);
--> statement-breakpoint
CREATE TABLE "stint"."checkpoints" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."checkpoints_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"findings" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."files" (
	"generation_id" integer NOT NULL,
	"path" text NOT NULL,
	"source" text,
	"records" integer DEFAULT 0 NOT NULL,
	"bytes" bigint DEFAULT 0 NOT NULL,
	"hash" "bytea" DEFAULT '' NOT NULL,
	"tail" "bytea" DEFAULT '' NOT NULL,
	"checked_bytes" bigint DEFAULT 0 NOT NULL,
	"checked_hash" "bytea" DEFAULT '' NOT NULL,
	CONSTRAINT "files_generation_id_path_pk" PRIMARY KEY("generation_id","path")
);
--> statement-breakpoint
CREATE TABLE "stint"."generations" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."generations_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"revision_id" integer NOT NULL,
	"cause" text NOT NULL,
	"format" integer NOT NULL,
	"replaces" text,
	"cursor" integer DEFAULT 0 NOT NULL,
	"checked" integer DEFAULT 0 NOT NULL,
	"sealed" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."idempotency_keys" (
	"key" text PRIMARY KEY NOT NULL,
	"digest" "bytea" NOT NULL,
	"job_id" text NOT NULL,
	"warnings" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."answers" (
	"key" "bytea" NOT NULL,
	"job_id" text NOT NULL,
	"output" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "answers_key_job_id_pk" PRIMARY KEY("key","job_id")
);
--> statement-breakpoint
CREATE TABLE "stint"."blocks" (
	"job_id" text NOT NULL,
	"hash" "bytea" NOT NULL,
	"text" text NOT NULL,
	CONSTRAINT "blocks_job_id_hash_pk" PRIMARY KEY("job_id","hash")
);
--> statement-breakpoint
CREATE TABLE "stint"."corrections" (
	"job_id" text NOT NULL,
	"identity" "bytea" NOT NULL,
	"key" "bytea" NOT NULL,
	"awaiting" integer[],
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "corrections_job_id_identity_pk" PRIMARY KEY("job_id","identity")
);
--> statement-breakpoint
CREATE TABLE "stint"."identity" (
	"id" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."jobs" (
	"id" text PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"workflow_id" text NOT NULL,
	"out" text NOT NULL,
	"host" text NOT NULL,
	"options" text NOT NULL,
	"job_file" text,
	"needs_key" boolean NOT NULL,
	"course" text NOT NULL,
	"reason" text,
	"halted" boolean DEFAULT false NOT NULL,
	"rebuild" text,
	"after_retry" text,
	"held_reason" text,
	"epoch" integer DEFAULT 1 NOT NULL,
	"checked_epoch" integer DEFAULT 0 NOT NULL,
	"seen_epoch" integer DEFAULT 0 NOT NULL,
	"settled" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."passes" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."passes_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"revision_id" integer NOT NULL,
	"kind" text NOT NULL,
	"brief" text NOT NULL,
	"total" integer DEFAULT 0 NOT NULL,
	"ok" integer DEFAULT 0 NOT NULL,
	"duplicate" integer DEFAULT 0 NOT NULL,
	"empty" integer DEFAULT 0 NOT NULL,
	"failed" integer DEFAULT 0 NOT NULL,
	"reused" integer DEFAULT 0 NOT NULL,
	CONSTRAINT "passes_revisionId_kind_unique" UNIQUE("revision_id","kind")
);
--> statement-breakpoint
CREATE TABLE "stint"."records" (
	"pass_id" integer NOT NULL,
	"index" integer NOT NULL,
	"id" text,
	"source" text NOT NULL,
	"conversation" text,
	"role" text,
	"time" text,
	"text_hash" "bytea" NOT NULL,
	"fields" text NOT NULL,
	"text_field" text,
	"chat" text,
	"context" text,
	"group_index" integer,
	"tokens" integer NOT NULL,
	"key" "bytea" NOT NULL,
	"duplicate_of" integer,
	"status" text NOT NULL,
	"answered_by" text,
	"error" text,
	CONSTRAINT "records_pass_id_index_pk" PRIMARY KEY("pass_id","index"),
	CONSTRAINT "answered" CHECK ((status in ('ok', 'duplicate')) = (answered_by is not null))
);
--> statement-breakpoint
CREATE TABLE "stint"."revisions" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."revisions_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"number" integer NOT NULL,
	"digest" "bytea" NOT NULL,
	"group_by" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "revisions_jobId_number_unique" UNIQUE("job_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."notices" (
	"job_id" text PRIMARY KEY NOT NULL,
	"epoch" integer NOT NULL,
	"tries" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone DEFAULT now() NOT NULL,
	"over" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."shipments" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."shipments_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"pass_id" integer NOT NULL,
	"lease_id" integer NOT NULL,
	"brief" text NOT NULL,
	"needs_key" boolean NOT NULL,
	"nonce" text NOT NULL,
	"requests" integer NOT NULL,
	"records" integer NOT NULL,
	"reserved" double precision NOT NULL,
	"provider_id" text,
	"strangers" text[] DEFAULT '{}' NOT NULL,
	"missing" boolean DEFAULT false NOT NULL,
	"native" boolean NOT NULL,
	"schema_refused" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"cancelled_at" timestamp with time zone,
	"closed_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "stint"."shipped_records" (
	"shipment_id" integer NOT NULL,
	"request" integer NOT NULL,
	"index" integer NOT NULL,
	"key" "bytea" NOT NULL,
	"shown" "bytea" NOT NULL,
	"state" text DEFAULT 'out' NOT NULL,
	"fault" text,
	CONSTRAINT "shipped_records_shipment_id_request_index_pk" PRIMARY KEY("shipment_id","request","index")
);
--> statement-breakpoint
CREATE TABLE "stint"."shipped_requests" (
	"shipment_id" integer NOT NULL,
	"number" integer NOT NULL,
	"window" "bytea" NOT NULL,
	"worst_case" double precision NOT NULL,
	"collected" boolean DEFAULT false NOT NULL,
	CONSTRAINT "shipped_requests_shipment_id_number_pk" PRIMARY KEY("shipment_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."schedules" (
	"job_id" text PRIMARY KEY NOT NULL,
	"inputs" text NOT NULL,
	"cwd" text NOT NULL,
	"cron" text NOT NULL,
	"time_zone" text NOT NULL,
	"ran_at" timestamp with time zone,
	"failure" text
);
--> statement-breakpoint
CREATE TABLE "stint"."search_documents" (
	"job_id" text NOT NULL,
	"hash" "bytea" NOT NULL,
	"part" integer NOT NULL,
	"whole" boolean NOT NULL,
	"words" "tsvector" NOT NULL,
	CONSTRAINT "search_documents_hash_part_pk" PRIMARY KEY("hash","part")
);
--> statement-breakpoint
CREATE TABLE "stint"."search_entries" (
	"pass_id" integer NOT NULL,
	"index" integer NOT NULL,
	"hash" "bytea" NOT NULL,
	"pending" boolean NOT NULL,
	"time" timestamp with time zone,
	CONSTRAINT "search_entries_pass_id_index_pk" PRIMARY KEY("pass_id","index")
);
--> statement-breakpoint
CREATE TABLE "stint"."search_passes" (
	"pass_id" integer PRIMARY KEY NOT NULL,
	"stamp" text NOT NULL,
	"compared" integer DEFAULT 0 NOT NULL,
	"done" integer DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."allowances" (
	"name" text PRIMARY KEY NOT NULL,
	"job_id" text,
	"state" text
);
--> statement-breakpoint
CREATE TABLE "stint"."call_records" (
	"lease_id" integer NOT NULL,
	"index" integer NOT NULL,
	"call" integer NOT NULL,
	"key" "bytea",
	CONSTRAINT "call_records_lease_id_index_call_pk" PRIMARY KEY("lease_id","index","call")
);
--> statement-breakpoint
CREATE TABLE "stint"."calls" (
	"lease_id" integer NOT NULL,
	"number" integer NOT NULL,
	"window" "bytea" NOT NULL,
	"shared_frame" integer DEFAULT 0 NOT NULL,
	"shared_blocks" integer DEFAULT 0 NOT NULL,
	"outcome" text NOT NULL,
	"input_tokens" integer DEFAULT 0 NOT NULL,
	"cache_write_tokens" integer DEFAULT 0 NOT NULL,
	"cache_read_tokens" integer DEFAULT 0 NOT NULL,
	"output_tokens" integer DEFAULT 0 NOT NULL,
	"dollars" double precision,
	"assumed" boolean DEFAULT false NOT NULL,
	"milliseconds" integer NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "calls_lease_id_number_pk" PRIMARY KEY("lease_id","number")
);
--> statement-breakpoint
CREATE TABLE "stint"."leases" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "stint"."leases_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"job_id" text NOT NULL,
	"kind" text NOT NULL,
	"epoch" integer NOT NULL,
	"worker" text NOT NULL,
	"state" text DEFAULT 'held' NOT NULL,
	"pass_id" integer,
	"first" integer,
	"last" integer,
	"slots" integer DEFAULT 0 NOT NULL,
	"commits" integer DEFAULT 0 NOT NULL,
	"finished" integer DEFAULT 0 NOT NULL,
	"reserved" double precision DEFAULT 0 NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"renewed_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."paces" (
	"job_id" text PRIMARY KEY NOT NULL,
	"epoch" integer DEFAULT 0 NOT NULL,
	"concurrency" integer DEFAULT 0 NOT NULL,
	"grown_at" timestamp with time zone DEFAULT now() NOT NULL,
	"warmer" text,
	"throttle" text,
	"throttled_at" timestamp with time zone DEFAULT now() NOT NULL,
	"failing_pass_id" integer
);
--> statement-breakpoint
CREATE TABLE "stint"."spending" (
	"job_id" text PRIMARY KEY NOT NULL,
	"dollars" double precision DEFAULT 0 NOT NULL,
	"assumed" double precision DEFAULT 0 NOT NULL,
	"calls" integer DEFAULT 0 NOT NULL,
	"unpriced_calls" integer DEFAULT 0 NOT NULL,
	"cache_hits" integer DEFAULT 0 NOT NULL,
	"input_tokens" bigint DEFAULT 0 NOT NULL,
	"cache_write_tokens" bigint DEFAULT 0 NOT NULL,
	"cache_read_tokens" bigint DEFAULT 0 NOT NULL,
	"output_tokens" bigint DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "stint"."workers" (
	"id" text PRIMARY KEY NOT NULL,
	"host" text NOT NULL,
	"endpoints" text[] NOT NULL,
	"seen_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "stint"."actions" ADD CONSTRAINT "actions_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."agents" ADD CONSTRAINT "agents_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."check_runs" ADD CONSTRAINT "check_runs_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."entries" ADD CONSTRAINT "entries_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."outputs" ADD CONSTRAINT "outputs_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."snapshots" ADD CONSTRAINT "snapshots_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."stints" ADD CONSTRAINT "stints_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."tasks" ADD CONSTRAINT "tasks_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."told_rules" ADD CONSTRAINT "told_rules_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."turns" ADD CONSTRAINT "turns_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."controls" ADD CONSTRAINT "controls_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."deliveries" ADD CONSTRAINT "deliveries_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."checkpoints" ADD CONSTRAINT "checkpoints_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."files" ADD CONSTRAINT "files_generation_id_generations_id_fk" FOREIGN KEY ("generation_id") REFERENCES "stint"."generations"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."generations" ADD CONSTRAINT "generations_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."generations" ADD CONSTRAINT "generations_revision_id_revisions_id_fk" FOREIGN KEY ("revision_id") REFERENCES "stint"."revisions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."idempotency_keys" ADD CONSTRAINT "idempotency_keys_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."blocks" ADD CONSTRAINT "blocks_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."corrections" ADD CONSTRAINT "corrections_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD CONSTRAINT "passes_revision_id_revisions_id_fk" FOREIGN KEY ("revision_id") REFERENCES "stint"."revisions"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."records" ADD CONSTRAINT "records_pass_id_passes_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."passes"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."revisions" ADD CONSTRAINT "revisions_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."notices" ADD CONSTRAINT "notices_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."shipments" ADD CONSTRAINT "shipments_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."shipped_records" ADD CONSTRAINT "shipped_records_shipment_id_shipments_id_fk" FOREIGN KEY ("shipment_id") REFERENCES "stint"."shipments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."shipped_requests" ADD CONSTRAINT "shipped_requests_shipment_id_shipments_id_fk" FOREIGN KEY ("shipment_id") REFERENCES "stint"."shipments"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."schedules" ADD CONSTRAINT "schedules_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_documents" ADD CONSTRAINT "search_documents_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_entries" ADD CONSTRAINT "search_entries_pass_id_search_passes_pass_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."search_passes"("pass_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."search_passes" ADD CONSTRAINT "search_passes_pass_id_passes_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."passes"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."allowances" ADD CONSTRAINT "allowances_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."call_records" ADD CONSTRAINT "call_records_lease_id_leases_id_fk" FOREIGN KEY ("lease_id") REFERENCES "stint"."leases"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."calls" ADD CONSTRAINT "calls_lease_id_leases_id_fk" FOREIGN KEY ("lease_id") REFERENCES "stint"."leases"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."leases" ADD CONSTRAINT "leases_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."paces" ADD CONSTRAINT "paces_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."spending" ADD CONSTRAINT "spending_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "stint"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "actions_job_id_digest_index" ON "stint"."actions" USING btree ("job_id","digest");--> statement-breakpoint
CREATE INDEX "snapshots_job_id_snapshot_index" ON "stint"."snapshots" USING btree ("job_id","snapshot");--> statement-breakpoint
CREATE INDEX "turns_job_id_stint_index" ON "stint"."turns" USING btree ("job_id","stint");--> statement-breakpoint
CREATE INDEX "checkpoints_job_id_id_index" ON "stint"."checkpoints" USING btree ("job_id","id");--> statement-breakpoint
CREATE INDEX "generations_job_id_index" ON "stint"."generations" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "idempotency_keys_job_id_index" ON "stint"."idempotency_keys" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "jobs_host_out_index" ON "stint"."jobs" USING btree ("host","out");--> statement-breakpoint
CREATE INDEX "records_duplicate_of_pass_id_index" ON "stint"."records" USING btree ("duplicate_of","pass_id") WHERE duplicate_of is not null;--> statement-breakpoint
CREATE INDEX "records_pass_id_group_index_index_index" ON "stint"."records" USING btree ("pass_id","group_index","index") WHERE group_index is not null;--> statement-breakpoint
CREATE INDEX "shipments_job_id_index" ON "stint"."shipments" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "shipments_provider_id_index" ON "stint"."shipments" USING btree ("provider_id");--> statement-breakpoint
CREATE INDEX "shipped_records_key_index" ON "stint"."shipped_records" USING btree ("key");--> statement-breakpoint
CREATE INDEX "search_documents_job_id_index" ON "stint"."search_documents" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "search_whole_words" ON "stint"."search_documents" USING gin ("words") WHERE whole;--> statement-breakpoint
CREATE INDEX "search_part_words" ON "stint"."search_documents" USING gin ("words") WHERE not whole;--> statement-breakpoint
CREATE INDEX "search_entries_hash_index" ON "stint"."search_entries" USING btree ("hash");--> statement-breakpoint
CREATE INDEX "leases_job_id_state_index" ON "stint"."leases" USING btree ("job_id","state");