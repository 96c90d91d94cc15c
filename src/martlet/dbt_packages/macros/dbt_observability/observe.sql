{# Martlet's dbt plugin records once dbt has written its files. It leaves a mark to say that it will. #}
{% macro upload_results(results) %}
  {% if execute and not env_var('_MARTLET_RECORDS', '')
    and (var('dbt_observability:tracking_enabled', true) | string | lower) != 'false' %}
    {% do log(
      'Martlet is not installed beside dbt, so nothing was recorded: run `martlet observe record` on the target folder.',
      info=true
    ) %}
  {% endif %}
  {{ return('') }}
{% endmacro %}


{# Fails if the row count is further than the threshold from the mean of the earlier positive ones, either way. #}
{% test no_anomaly(model, rowcount_diff_threshold_pct=none) %}
  {% set share = rowcount_diff_threshold_pct if rowcount_diff_threshold_pct is not none
    else var('dbt_observability:rowcount_diff_threshold_pct', dbt_observability.settings().threshold) %}
  {% if execute %}
    {% if share | float(none) is none %}
      {% do exceptions.raise_compiler_error('rowcount_diff_threshold_pct takes a share, such as 0.05 for 5%.') %}
    {% endif %}
    {% set node_id = context.model.attached_node or context.model.depends_on.nodes[-1] %}
    {% set node = graph.nodes.get(node_id) or graph.sources[node_id] %}
    {% set synced, place = dbt_observability.settings(), graph.nodes['model.dbt_observability.martlet_schema'] %}
    {% set history = adapter.get_relation(
      synced.database or place.database, synced.schema or place.schema, 'martlet_row_counts'
    ) %}
    {% set table = [node.database, node.schema, node.identifier or node.alias] | select | join('.') | lower %}
    {% if history %}
      {# `dbt run` has recorded the very count that `dbt test` judges, which must not be its own baseline. #}
      {% set lately = (run_started_at - modules.datetime.timedelta(hours=12)).strftime('%Y-%m-%d %H:%M:%S') %}
      SELECT present.row_count, AVG(counted.total_rowcount * 1.0) AS mean_row_count
      FROM (SELECT COUNT(*) AS row_count FROM {{ node.relation_name or model }}) present
      CROSS JOIN (
        SELECT DISTINCT command_invocation_id, part, observed_at, total_rowcount
        FROM {{ history }}
        WHERE node_id = '{{ dbt.escape_single_quotes(node_id) }}' AND total_rowcount > 0
          {# Targets may share the history, and a secret in a table's name is stored as stars. #}
          AND '{{ dbt.escape_single_quotes(table) }}' LIKE REPLACE(LOWER(table_name), '*****', '%')
      ) counted
      WHERE counted.total_rowcount <> present.row_count
        OR counted.observed_at < {{ synced.times.get(target.type, synced.times.postgres).replace('{}', lately) }}
      GROUP BY present.row_count
      HAVING ABS(present.row_count - AVG(counted.total_rowcount * 1.0))
        > {{ share | float | abs }} * AVG(counted.total_rowcount * 1.0)
    {% else %}
      {% do log(node_id ~ ' has no baseline yet, so no_anomaly passes.', info=true) %}
      SELECT row_count FROM (SELECT COUNT(*) AS row_count FROM {{ model }} WHERE 1 = 0) present WHERE 1 = 0
    {% endif %}
  {% endif %}
{% endtest %}
