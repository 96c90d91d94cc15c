-- GoogleSQL's arithmetic. A NUMERIC is a DECIMAL of 38 digits, and a literal with a point is a shorter one.

CREATE MACRO bq_safe_finite(x) AS IF(isfinite(x), x, NULL);

CREATE MACRO bq_finite(x) AS
  bq_unless(x, NOT isfinite(x), 'A logarithm, root, power or angle has no value. Put SAFE. before its name');

CREATE MACRO bq_is_numeric(x) AS typeof(x) LIKE 'DECIMAL(38,%';

-- The type in which BigQuery works two numbers out, if one is a literal with a point or they are divided.
CREATE MACRO bq_common(a, b) AS bq_either(
  (bq_is_numeric(a) OR bq_is_numeric(b)) AND 'DOUBLE' NOT IN (typeof(a), typeof(b)),
  NULL::DECIMAL(38, 9),
  NULL::DOUBLE
);

CREATE MACRO bq_beside(a, b) AS cast_to_type(a, bq_common(a, b));

CREATE MACRO bq_plus(a, b) AS bq_beside(a, b) + bq_beside(b, a);
CREATE MACRO bq_minus(a, b) AS bq_beside(a, b) - bq_beside(b, a);
CREATE MACRO bq_times(a, b) AS cast_to_type(bq_beside(a, b) * bq_beside(b, a), bq_common(a, b));

CREATE MACRO bq_safe_divided(a, b) AS cast_to_type(a / NULLIF(b, 0), bq_common(a, b));

CREATE MACRO bq_divided(a, b) AS bq_unless(bq_safe_divided(a, b), b = 0, 'A division by zero. Use SAFE_DIVIDE');

-- DuckDB's `//` leaves the fraction of a DECIMAL.
CREATE MACRO bq_div(a, b) AS cast_to_type(round((a - a % b) // b), a % b);

-- DuckDB drops the places that it has rounded away, and then also those of any value chosen beside it.
CREATE MACRO bq_as_wide(made, x) AS made + cast_to_type(0, x);

CREATE MACRO bq_ceil(x) AS bq_as_wide(ceil(x), x);
CREATE MACRO bq_floor(x) AS bq_as_wide(floor(x), x);
CREATE MACRO bq_sign(x) AS bq_as_wide(sign(x), x);
CREATE MACRO bq_cut(x) AS bq_as_wide(trunc(x), x);
CREATE MACRO bq_cut(x, places) AS bq_as_wide(trunc(x, places::INTEGER), x);
CREATE MACRO bq_round(x) AS bq_as_wide(round(x), x);
CREATE MACRO bq_round(x, places) AS bq_as_wide(round(x, places::INTEGER), x);
CREATE MACRO bq_round(x, places, mode) AS
  bq_as_wide(IF(mode = 'ROUND_HALF_EVEN', round_even(x, places::INTEGER), round(x, places::INTEGER)), x);

CREATE MACRO bq_bit_count(n) AS bit_count(n::BIGINT);

-- BigQuery fills with zeros, also below zero.
CREATE MACRO bq_shifted(n, bits) AS
  IF(n < 0 AND bits > 0, (n::HUGEINT + (1::HUGEINT << 64)) >> bits, n >> bits)::BIGINT;
