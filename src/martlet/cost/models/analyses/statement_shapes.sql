-- Each row of `statements`, with its text's comments and literals taken out.
-- Each pass also matches what it must leave alone, since a comment can hold a quote and a string a `--`.
-- A text that was cut in the log may end inside either.
-- A pattern costs by the match, so dbt's opening comment and the usual indents go first, by cheaper means.
WITH opened AS (
  SELECT
    *,
    IF(
      STARTS_WITH(query_statement, '/* ') AND STRPOS(query_statement, '*/') > 0,
      SUBSTR(query_statement, STRPOS(query_statement, '*/') + 2),
      query_statement
    ) AS code
  FROM statements
),

uncommented AS (
  SELECT
    * EXCEPT (code),
    IF(
      STRPOS(code, '--') + STRPOS(code, '#') + STRPOS(code, '/*') > 0,
      REGEXP_REPLACE(
        code,
        r"""(?s)(`[^`]*`|'{3}.*?(?:'{3}|$)|"{3}.*?(?:"{3}|$)|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|--[^\n]*|#[^\n]*|/\*.*?(?:\*/|$)""",
        r'\1'
      ),
      code
    ) AS code
  FROM opened
),

-- A pasted list of ids is two numbers here, since masking its thousands one by one takes ten times as long.
shortened AS (
  SELECT
    * EXCEPT (code),
    IF(LENGTH(code) > 10000, REGEXP_REPLACE(code, r'\b[0-9]+(?:\s*,\s*[0-9]+){9,}\b', '0, 0'), code) AS code
  FROM uncommented
),

masked AS (
  SELECT
    * EXCEPT (code),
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
  SELECT
    * EXCEPT (code),
    REGEXP_REPLACE(
      REPLACE(REPLACE(REPLACE(REPLACE(code, '\n        ', ' '), '\n    ', ' '), '\n  ', ' '), '\n', ' '),
      r'\s\s+|[\t\f\r]',
      ' '
    ) AS code
  FROM masked
)

SELECT
  * EXCEPT (code),
  -- Anchored patterns look at the ends alone, where DuckDB's TRIM decodes the whole text.
  REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(code, r'\?(?: ?, ?\?)+', '?'), r'^[ ;]+', ''), r'[ ;]+$', '')
    AS query_shape
FROM spaced
