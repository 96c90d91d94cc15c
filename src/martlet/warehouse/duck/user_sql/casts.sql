-- SAFE_CAST to each type. DuckDB reads more texts than BigQuery does, and rounds halves to even. It settles `typeof`
-- while planning, and plans any cast, so each branch casts to the type that it is for.

-- Files bring types that the marts do not have.
CREATE MACRO bq_type(x) AS replace(replace(typeof(x), 'FLOAT', 'DOUBLE'), ' WITH TIME ZONE', '');

-- One of two values that may differ in type. The condition must be settled while planning.
CREATE MACRO bq_either(condition, a, b) AS
  struct_extract(struct_pack(if_so := a, if_not := b), IF(condition, 'if_so', 'if_not'));

CREATE MACRO bq_only(x, pattern) AS
  IF(regexp_full_match(x::VARCHAR, pattern), x::VARCHAR, NULL);

CREATE MACRO bq_as_bigint(x) AS CASE bq_type(x)
  WHEN 'VARCHAR' THEN TRY_CAST(bq_only(x, '\s*[-+]?(\d+|0[xX][[:xdigit:]]+)\s*') AS BIGINT)
  WHEN 'DOUBLE' THEN TRY_CAST(round(x::DOUBLE) AS BIGINT)
  ELSE TRY_CAST(x AS BIGINT)
END;

CREATE MACRO bq_as_double(x) AS IF(
  typeof(x) = 'VARCHAR', COALESCE(TRY_CAST(bq_only(x, '[^_]*') AS DOUBLE), bq_as_bigint(x)), TRY_CAST(x AS DOUBLE)
);

CREATE MACRO bq_as_decimal(x) AS IF(
  typeof(x) = 'VARCHAR', TRY_CAST(bq_only(x, '[^_]*') AS DECIMAL(38, 9)), TRY_CAST(x AS DECIMAL(38, 9))
);

CREATE MACRO bq_as_boolean(x) AS IF(
  typeof(x) = 'VARCHAR', bq_only(x, '(?i)true|false')::BOOLEAN, TRY_CAST(x AS BOOLEAN)
);

CREATE MACRO bq_as_date(x) AS IF(
  typeof(x) = 'VARCHAR', TRY_CAST(bq_only(x, '\d{4}-\d\d?-\d\d?') AS DATE), x::DATE
);

CREATE MACRO bq_as_time(x) AS IF(
  typeof(x) = 'VARCHAR', TRY_CAST(bq_only(x, '\d\d?:\d\d?:\d\d?(\.\d{1,6})?') AS TIME), x::TIME
);

CREATE MACRO bq_civil_pattern() AS '\d{4}-\d\d?-\d\d?([ Tt]\d\d?:\d\d?:\d\d?(\.\d{1,6})?)?';

CREATE MACRO bq_as_timestamp(x) AS IF(
  typeof(x) = 'VARCHAR', TRY_CAST(upper(bq_only(x, bq_civil_pattern())) AS TIMESTAMP), x::TIMESTAMP
)::TIMESTAMP_NS;

CREATE MACRO bq_as_timestamptz(x) AS IF(
  typeof(x) = 'VARCHAR',
  TRY_CAST(bq_only(x, bq_civil_pattern() || '([Zz]| ?[-+]\d[\d:]*| [A-Za-z]\S*)?') AS TIMESTAMPTZ)::TIMESTAMP,
  x::TIMESTAMP
);

CREATE MACRO bq_as_varbinary(x) AS IF(typeof(x) = 'VARCHAR', encode(x::VARCHAR), x::BLOB);

CREATE MACRO bq_as_text(x) AS CASE
  WHEN bq_type(x) = 'DOUBLE' THEN IF(x::DOUBLE = 0, '0', invoke(FLOAT_AS_TEXT, x::DOUBLE))
  WHEN typeof(x) LIKE 'DECIMAL%' THEN regexp_replace(x::DECIMAL(38, 9)::VARCHAR, '\.?0*$', '')
  WHEN typeof(x) = 'BLOB' THEN TRY(decode(x::BLOB))
  WHEN bq_type(x) = 'TIMESTAMP' THEN bq_utc_text(x)
  WHEN typeof(x) = 'TIMESTAMP_NS' THEN bq_civil_text(x::TIMESTAMP)
  WHEN typeof(x) = 'TIME' THEN bq_clock(bq_plain(x))
  ELSE x::VARCHAR
END;

-- Fails by a cast, since DuckDB allows `error` neither in a window's order nor in TRY.
CREATE MACRO bq_unless(x, is_wrong, message) AS CASE
  WHEN is_wrong IS NOT TRUE THEN x
  WHEN ('Martlet: ' || message)::BOOLEAN THEN NULL
END;

-- CAST fails where SAFE_CAST gives up.
CREATE MACRO bq_or_fail(made, x, type) AS invoke(
  lambda value: bq_unless(
    value, value IS NULL AND x IS NOT NULL, 'Cannot cast "' || x::VARCHAR || '" to ' || type || '. Use SAFE_CAST'
  ),
  made
);
