"""Makes users' own GoogleSQL answer on DuckDB as it would in BigQuery, or refuses it.

Martlet's models keep to what plain lowering gets right, which is quicker to plan and to run.
"""
