-- GoogleSQL's functions of text and arrays, where DuckDB's of the same name answer otherwise.

CREATE MACRO bq_place(s, p) AS IF(p = 0 OR p < -length(s), 1, p)::BIGINT;

CREATE MACRO bq_substr(s, p) AS substr(s, bq_place(s, p));
CREATE MACRO bq_substr(s, p, n) AS substr(s, bq_place(s, p), bq_unless(n, n < 0, 'SUBSTR takes no negative length'));

-- Arrays and bytes join as they are. Anything else is first spelled as BigQuery would.
CREATE MACRO bq_joined(a, b) AS IF(
  typeof(a || b) = 'VARCHAR', cast_to_type(bq_as_text(a) || bq_as_text(b), a || b), a || b
);

CREATE MACRO bq_upper(s) AS upper(replace(s, 'ß', 'SS'));

CREATE MACRO bq_lower(s) AS lower(IF(
  strlen(s) = length(s), s, regexp_replace(replace(s, 'İ', 'i' || chr(775)), '(\pL)Σ($|\PL)', '\1ς\2', 'g')
));

CREATE MACRO bq_reverse(s) AS concat_ws('', list_reverse(regexp_extract_all(s, '(?s).'))) || s[0:0];

CREATE MACRO bq_chr(n) AS chr(n::INTEGER);

CREATE MACRO bq_unicode(s) AS IF(s = '', 0, unicode(s));

CREATE MACRO bq_byte_length(s) AS octet_length(bq_as_varbinary(s));

CREATE MACRO bq_split(s) AS string_split(s, ',');
CREATE MACRO bq_split(s, mark) AS IF(mark IS NULL, NULL, IF(s = '', [''], string_split(s, mark)));

CREATE MACRO bq_nth_place(s, part, p, n) AS IF(s || part || p || n IS NULL, NULL, COALESCE(
  list_filter(
    IF(p > 0, range(p, length(s) + 2), range(length(s) + p + 1, 0, -1)), lambda i: starts_with(s[i:], part)
  )[n],
  0
));

CREATE MACRO bq_instr(s, part) AS strpos(s, part);
CREATE MACRO bq_instr(s, part, p) AS bq_nth_place(s, part, p, 1);
CREATE MACRO bq_instr(s, part, p, n) AS bq_nth_place(s, part, p, n);

-- 1 if the pattern captures, which is then the group to extract, and else 0.
CREATE MACRO bq_group(pattern) AS regexp_matches(
  regexp_replace(pattern, '\\.|\[\^?\]?(\\.|\[:\w+:\]|[^\]])*\]', 'x', 'g'), '\(([^?]|\?P?<)'
)::INTEGER;

-- DuckDB also finds nothing behind a last match that reached the end.
CREATE MACRO bq_matches(s, pattern) AS invoke(
  lambda found: IF(len(found) > 1 AND regexp_extract_all(s, pattern)[-1] = '', found[:-2], found),
  regexp_extract_all(s, pattern, bq_group(pattern))
);

CREATE MACRO bq_regexp_extract_all(s, pattern) AS list_transform(bq_matches(s, pattern), lambda m: COALESCE(m, ''));

CREATE MACRO bq_regexp_extract(s, pattern) AS regexp_extract_all(s, pattern, bq_group(pattern))[1];
CREATE MACRO bq_regexp_extract(s, pattern, p) AS bq_matches(s[p:], pattern)[1];
CREATE MACRO bq_regexp_extract(s, pattern, p, n) AS bq_matches(s[p:], pattern)[n];

-- DuckDB counts from 1, but in JSON from 0.
CREATE MACRO bq_safe_item(items, i) AS IF(i > 0, items[i::BIGINT - bq_is_json(items)::BIGINT], NULL);

CREATE MACRO bq_item(items, i) AS bq_unless(
  bq_safe_item(items, i),
  (i < 1 OR i > len(items)) AND NOT bq_is_json(items),
  'An array index is out of bounds. Use SAFE_OFFSET'
);

-- In a subquery, DuckDB would take the bare name of an item's field for a column of the outer query.
CREATE MACRO bq_without_fields(items, pattern, message) AS
  bq_unless(items, regexp_matches(typeof(items), pattern), message);

CREATE MACRO bq_array_slice(items, a, b) AS items[IF(a < 0, a, a + 1):IF(b < 0, b, b + 1)];

CREATE MACRO bq_array_to_string(items, mark) AS IF(items IS NULL, NULL, concat_ws(mark, items));
CREATE MACRO bq_array_to_string(items, mark, blank) AS
  IF(items IS NULL OR blank IS NULL, NULL, concat_ws(mark, list_transform(items, lambda i: COALESCE(i, blank))));
