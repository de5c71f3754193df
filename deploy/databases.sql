-- Run by psql at Postgres's first start. The ledger holds the records, so Temporal's role cannot open it.
\getenv ledger_password LEDGER_PASSWORD
\getenv temporal_password TEMPORAL_PASSWORD

create role ledger login password :'ledger_password';
create database ledger owner ledger;

create role temporal login password :'temporal_password';
create database temporal owner temporal;
create database temporal_visibility owner temporal;

revoke all on database ledger, temporal, temporal_visibility from public;
