-- One row per distinct query text in the window, with its comments and literals taken out.
WITH statements AS (
  SELECT DISTINCT query_statement
  FROM jobs
  WHERE job_date BETWEEN @start_date AND @end_date AND NOT has_children
),

-- Each pass also matches what it must leave alone, since a comment can hold a quote and a string a `--`.
-- A text that was cut in the log may end inside either.
uncommented AS (
  SELECT
    query_statement,
    IF(
      REGEXP_CONTAINS(query_statement, r'--|#|/\*'),
      REGEXP_REPLACE(
        query_statement,
        r"""(?s)(`[^`]*`|'{3}.*?(?:'{3}|$)|"{3}.*?(?:"{3}|$)|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|--[^\n]*|#[^\n]*|/\*.*?(?:\*/|$)""",
        r'\1'
      ),
      query_statement
    ) AS code
  FROM statements
),

-- A pasted list of ids is two numbers here, since masking its thousands one by one takes ten times as long.
shortened AS (
  SELECT
    query_statement,
    IF(LENGTH(code) > 10000, REGEXP_REPLACE(code, r'\b[0-9]+(?:\s*,\s*[0-9]+){9,}\b', '0, 0'), code) AS code
  FROM uncommented
),

masked AS (
  SELECT
    query_statement,
    REPLACE(
      REGEXP_REPLACE(
        code,
        r"""(?s)(`[^`]*`)|'{3}.*?(?:'{3}|$)|"{3}.*?(?:"{3}|$)|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?|(?:\B-)?\b(?:0[xX][0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)\b""",
        r'\1?'
      ),
      '`?',
      '`'
    ) AS code
  FROM shortened
),

spaced AS (
  SELECT query_statement, REGEXP_REPLACE(REPLACE(code, '\n', ' '), r'\s\s+|[\t\f\r]', ' ') AS code
  FROM masked
)

SELECT
  query_statement,
  -- Anchored patterns look at the ends alone, where DuckDB's TRIM decodes the whole text.
  REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(code, r'\?(?: ?, ?\?)+', '?'), r'^[ ;]+', ''), r'[ ;]+$', '')
    AS query_shape
FROM spaced
