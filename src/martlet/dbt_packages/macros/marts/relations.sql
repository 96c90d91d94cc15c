{#
  A project-wide setting beats a package's own. So in BigQuery a table's partitions, clusters and need of a filter
  come from its layout, and only the other options from dbt's settings. An expiry that they leave open is set far off,
  so that the dataset's default does not apply.
#}
{% macro create_sql(relation, layout, query, temporary=false) %}
  {% if target.type != 'bigquery' %}
    {{ return(
      get_create_view_as_sql(relation, query) if layout.kind == 'view' else create_table_as(temporary, relation, query)
    ) }}
  {% endif %}
  {{ config.get('sql_header') or '' }}
  {% set options = PACKAGE.lasting() %}
  {% if layout.kind == 'view' %}
    {# dbt's options for views refuse a setting that is meant for tables, enable_change_history. #}
    {% do options.update(adapter.get_common_options(config, model)) %}
    {% do options.pop('partition_expiration_days') %}
    create or replace view {{ relation }} {{ bigquery_options(options) }}
    as {{ query }};
  {% else %}
    {% do options.update(adapter.get_table_options(config, model, temporary)) %}
    {% do options.pop('require_partition_filter', none) %}
    {% if layout.require_partition_filter %}{% do options.update(require_partition_filter=true) %}{% endif %}
    {# The partitions of an Iceberg table cannot expire. #}
    {% if not layout.partition_by or 'table_format' in options %}
      {% do options.pop('partition_expiration_days') %}
    {% endif %}
    create or replace table {{ relation }}
    {{ partition_by(PACKAGE.partitioning(layout)) }}
    {{ cluster_by(layout.cluster_by or none) }}
    {{ 'with connection default' if 'table_format' in options }}
    {{ bigquery_options(options) }}
    as (
      {{ query }}
    );
  {% endif %}
{% endmacro %}


{% macro partitioning(layout) %}
  {{ return(adapter.parse_partition_by(
    {'field': layout.partition_by, 'data_type': 'date'} if layout.partition_by else none
  )) }}
{% endmacro %}


{% macro drop_first(relation) %}
  {{ return('DROP ' ~ relation.type ~ ' IF EXISTS ' ~ relation ~ ';\n' if target.type == 'duckdb' else '') }}
{% endmacro %}


{% macro is_replaceable(existing, layout) %}
  {{ return(target.type != 'bigquery' or existing.is_view or adapter.is_replaceable(
    existing, PACKAGE.partitioning(layout), layout.cluster_by or none
  )) }}
{% endmacro %}
