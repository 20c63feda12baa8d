"""The load test: pgbench through PgBouncer, beside DDL, cancels and terminates. Run it with `make load`."""
