-- One row per invocation, newest first.
SELECT * FROM run_outcomes ORDER BY started DESC, id LIMIT @most
