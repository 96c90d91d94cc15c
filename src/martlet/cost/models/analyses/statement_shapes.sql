-- Each row of `statements`, with its text's comments and literals taken out.
-- One pattern finds comments and strings, since a comment can hold a quote and a string a `--`.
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

-- Of a string, only its first quote is left. One that could end anywhere would have RE2 read all text twice.
emptied AS (
  SELECT
    * EXCEPT (code),
    SPLIT(REGEXP_REPLACE(
      code,
      r"""(?s)(`[^`]*`)|(')(?:''.*?(?:'{3}|$)|(?:\\.|[^'\\])*(?:'|\\?$))|(")(?:"{2}.*?(?:"{3}|$)|(?:\\.|[^"\\])*(?:"|\\?$))|--[^\n]*|#[^\n]*|/\*.*?(?:\*/|$)""",
      r'\1\2\3'
    ), '`') AS pieces
  FROM opened
),

-- Every other piece is a quoted name, unless it is the last. A pattern that passed over names would need a group,
-- which triples the cost of each match. A pasted list of ids is one match.
masked AS (
  SELECT
    * EXCEPT (pieces),
    IF(pieces IS NULL, NULL, ARRAY_TO_STRING(ARRAY(
      SELECT IF(
        MOD(place, 2) = 1 AND place < ARRAY_LENGTH(pieces) - 1,
        piece,
        REGEXP_REPLACE(
          piece,
          r"""['"]|(?:\B-)?\b(?:[0-9]+\s*,\s*)*(?:0[xX][0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)\b""",
          '?'
        )
      )
      FROM UNNEST(pieces) AS piece WITH OFFSET AS place
      ORDER BY place
    ), '`')) AS code
  FROM emptied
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
