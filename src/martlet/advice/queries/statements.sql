-- One row per distinct text among the costliest. It stands in for the mart's model, which has all texts.
SELECT DISTINCT query_statement
FROM costliest_texts
