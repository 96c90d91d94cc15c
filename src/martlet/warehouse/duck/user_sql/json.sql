-- GoogleSQL's functions of JSON. Those that give a part of it give text for text, and JSON for JSON.

CREATE MACRO bq_is_json(x) AS typeof(x) = 'JSON';

CREATE MACRO bq_to_json_string(x) AS bq_unless(
  COALESCE(to_json(x)::VARCHAR, 'null'),
  regexp_matches(bq_type(x), '\b(DOUBLE|DECIMAL\(\d+,\d+\)|TIME|TIMESTAMP|TIMESTAMP_NS|BLOB)([,)[]|$)|"_\d+"|TUPLE\('),
  'TO_JSON_STRING spells floats, times and bytes otherwise in DuckDB. Cast them to STRING first, and name each field'
);

CREATE MACRO bq_json_part(j, path) AS json_extract(TRY_CAST(j AS JSON), path);

CREATE MACRO bq_json_query(j, path) AS
  bq_either(bq_is_json(j), bq_json_part(j, path), NULLIF(bq_json_part(j, path)::VARCHAR, 'null'));

CREATE MACRO bq_json_items(j, path) AS
  invoke(lambda part: IF(json_type(part) = 'ARRAY', json_extract(part, '$[*]'), NULL), bq_json_part(j, path));

CREATE MACRO bq_json_query_array(j, path) AS
  list_transform(bq_json_items(j, path), lambda i: bq_either(bq_is_json(j), i, i::VARCHAR));

CREATE MACRO bq_json_value_array(j, path) AS invoke(
  lambda items: IF(
    list_has_any(list_transform(items, lambda i: json_type(i)), ['ARRAY', 'OBJECT']),
    NULL,
    list_transform(items, lambda i: json_extract_string(i, '$'))
  ),
  bq_json_items(j, path)
);
