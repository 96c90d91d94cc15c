-- One row per day and spelling of a table or view.
SELECT spellings.record_date, names.*
FROM object_spellings AS spellings
JOIN nearby_names AS names ON names.uri = spellings.uri
