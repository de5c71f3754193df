CREATE TABLE "stint"."file_segments" (
	"generation_id" integer NOT NULL,
	"path" text NOT NULL,
	"start" bigint NOT NULL,
	"end" bigint NOT NULL,
	"hash" "bytea" NOT NULL,
	CONSTRAINT "file_segments_generation_id_path_start_end_pk" PRIMARY KEY("generation_id","path","start","end")
);
--> statement-breakpoint
CREATE TABLE "stint"."shared_rows" (
	"pass_id" integer NOT NULL,
	"first" integer NOT NULL,
	"last" integer NOT NULL,
	"index_shift" integer NOT NULL,
	"group_shift" integer NOT NULL,
	"duplicate_shift" integer NOT NULL,
	"parent_shift" integer NOT NULL,
	CONSTRAINT "shared_rows_pass_id_first_pk" PRIMARY KEY("pass_id","first")
);
--> statement-breakpoint
CREATE TABLE "stint"."load_pieces" (
	"pass_id" integer NOT NULL,
	"first" integer NOT NULL,
	"digest" "bytea" NOT NULL,
	CONSTRAINT "load_pieces_pass_id_first_pk" PRIMARY KEY("pass_id","first")
);
--> statement-breakpoint
CREATE TABLE "stint"."loads" (
	"pass_id" integer PRIMARY KEY NOT NULL,
	"host" text NOT NULL,
	"out" text NOT NULL,
	"job_id" text NOT NULL,
	"owner" text NOT NULL,
	"touched_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "loads_host_out_unique" UNIQUE("host","out")
);
--> statement-breakpoint
ALTER TABLE "stint"."blocks" DROP CONSTRAINT "blocks_job_id_jobs_id_fk";
--> statement-breakpoint
ALTER TABLE "stint"."passes" ALTER COLUMN "revision_id" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD COLUMN "base_id" integer;--> statement-breakpoint
ALTER TABLE "stint"."workers" ADD COLUMN "max_calls" integer;--> statement-breakpoint
ALTER TABLE "stint"."file_segments" ADD CONSTRAINT "file_segments_file_fk" FOREIGN KEY ("generation_id","path") REFERENCES "stint"."files"("generation_id","path") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."shared_rows" ADD CONSTRAINT "shared_rows_pass_id_passes_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."passes"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."load_pieces" ADD CONSTRAINT "load_pieces_pass_id_loads_pass_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."loads"("pass_id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."loads" ADD CONSTRAINT "loads_pass_id_passes_id_fk" FOREIGN KEY ("pass_id") REFERENCES "stint"."passes"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "stint"."passes" ADD CONSTRAINT "passes_base_id_passes_id_fk" FOREIGN KEY ("base_id") REFERENCES "stint"."passes"("id") ON DELETE no action ON UPDATE no action;