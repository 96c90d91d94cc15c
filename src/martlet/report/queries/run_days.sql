-- One row per day on which dbt ran a node or failed. It also counts the runs that are not listed.
SELECT day, COUNT(*) AS runs, COUNTIF(has_failed) AS failed
FROM run_outcomes
WHERE did_work
GROUP BY day
ORDER BY day
