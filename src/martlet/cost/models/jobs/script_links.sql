-- One row per child job and script that it belongs to. It inherits from the one with is_parent.
WITH scripts AS (
  SELECT *
  FROM nearby_script_jobs
  WHERE COALESCE(statement_type, 'SCRIPT') = 'SCRIPT'
),

named_links AS (
  SELECT child.located_job_id AS child_key, scripts.located_job_id AS script_key
  FROM nearby_script_jobs AS child
  JOIN scripts ON scripts.job_id = child.parent_job_id
  WHERE COALESCE(scripts.location = child.location, TRUE)
),

-- v1 logs name no parent. The children of one script share the stem of `script_job_<stem>_<n>`.
orphans AS (
  SELECT *, REGEXP_REPLACE(job_id, r'_[0-9]+$', '') AS stem
  FROM nearby_script_jobs
  WHERE parent_job_id IS NULL AND STRPOS(job_id, ':script_job_') > 0
),

families AS (
  SELECT
    stem,
    MAX(project_id) AS project_id,
    MAX(principal_email) AS principal_email,
    MIN(job_date) AS job_date,
    MIN(start_time) AS start_time,
    MAX(end_time) AS end_time,
    COALESCE(SUM(total_billed_bytes), 0) AS total_billed_bytes
  FROM orphans
  GROUP BY stem
),

-- Joined by spans of ten minutes, a family meets few of the thousands of scripts that a principal may run in a day.
running AS (
  SELECT scripts.*, DIV(UNIX_MICROS(start_time), 600000000) + passed AS span
  FROM scripts
  CROSS JOIN UNNEST(GENERATE_ARRAY(0, LEAST(DIV(TIMESTAMP_DIFF(end_time, start_time, MINUTE), 10) + 1, 288))) AS passed
  WHERE statement_type = 'SCRIPT' AND end_time >= start_time
),

-- Their script ran around them, for the same principal. One whose bytes are their sum is the surest.
guesses AS (
  SELECT
    families.stem,
    scripts.located_job_id AS script_key,
    COALESCE(scripts.total_billed_bytes, 0) = families.total_billed_bytes AS adds_up,
    ROW_NUMBER() OVER (
      PARTITION BY families.stem
      ORDER BY
        COALESCE(scripts.total_billed_bytes, 0) = families.total_billed_bytes DESC,
        scripts.start_time DESC,
        scripts.located_job_id
    ) AS choice
  FROM families
  JOIN running AS scripts
    ON scripts.project_id = families.project_id
    AND COALESCE(scripts.principal_email, '') = COALESCE(families.principal_email, '')
    AND scripts.span = DIV(UNIX_MICROS(families.start_time), 600000000)
  WHERE scripts.job_date BETWEEN DATE_SUB(families.job_date, INTERVAL 1 DAY) AND families.job_date
    AND scripts.start_time <= families.start_time
    AND scripts.end_time >= families.end_time
    AND COALESCE(scripts.total_billed_bytes, 0) >= families.total_billed_bytes
    AND scripts.located_job_id NOT IN (SELECT script_key FROM named_links)
)

SELECT
  child_key,
  script_key,
  ROW_NUMBER() OVER (PARTITION BY child_key ORDER BY script_key) = 1 AS is_parent
FROM named_links

UNION ALL

SELECT orphans.located_job_id AS child_key, guesses.script_key, guesses.choice = 1 AS is_parent
FROM orphans
JOIN guesses ON guesses.stem = orphans.stem
WHERE guesses.choice = 1 OR guesses.adds_up
