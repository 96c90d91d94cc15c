-- One row per spelling of a table or view that the window's jobs can hold.
WITH spellings AS (
  -- MAX keeps the filter below from being tried on each day's copy.
  SELECT MAX(spelling.uri) AS uri
  FROM object_spellings AS spelling
  WHERE record_date BETWEEN DATE_SUB(@start_date, INTERVAL 1 DAY) AND DATE_ADD(@end_date, INTERVAL 1 DAY)
  GROUP BY spelling.uri
),

parted AS (
  SELECT uri, SPLIT(uri, '/') AS parts
  FROM spellings
  WHERE REGEXP_CONTAINS(uri, r'^projects/[^/]+/datasets/[^/]+/tables/[^/$@]')
),

parsed AS (
  SELECT
    uri,
    parts[OFFSET(1)] AS project_id,
    parts[OFFSET(3)] AS dataset_id,
    -- Without `$partition` and `@time`, or the batch and time of day that dbt adds to its temporary table.
    REGEXP_REPLACE(REGEXP_REPLACE(parts[OFFSET(5)], r'[$@].*', ''), r'__dbt_tmp[0-9_T]+$', '__dbt_tmp') AS table_id
  FROM parted
),

named AS (
  SELECT
    uri,
    project_id,
    STARTS_WITH(dataset_id, '_') AS is_temporary,
    IF(STARTS_WITH(dataset_id, '_'), '_temporary', dataset_id) AS dataset_id,
    -- Date shards, from a month to a second, and wildcards over them are one table.
    IF(STARTS_WITH(dataset_id, '_'), '*', REGEXP_REPLACE(
      table_id,
      r'([^0-9])(?:(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:[0-3][0-9](?:_?(?:[0-9]{2}){1,3})?)?|(?:19|20)[0-9]*\*)(__dbt_tmp|)$',
      r'\1*\2'
    )) AS table_or_view_id
  FROM parsed
)

SELECT
  uri,
  CONCAT('projects/', project_id, '/datasets/', dataset_id, '/tables/', table_or_view_id) AS referenced_view_or_table,
  project_id,
  dataset_id,
  table_or_view_id,
  CONCAT(project_id, '.', dataset_id, '.', table_or_view_id) AS qualified_table_name,
  CASE
    WHEN dataset_id IN UNNEST(@stage_datasets) THEN 'stage'
    WHEN dataset_id IN UNNEST(@prod_datasets) THEN 'prod'
    ELSE 'raw'
  END AS layer,
  is_temporary
FROM named
