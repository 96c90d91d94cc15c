metrics:
  - &sizes
    name: size_bytes
    label: Size (bytes)
    description: Known logical bytes of measured tables, each as of its last measurement in the period.
    model: ref('daily_column_sizes')
    calculation_method: sum
    expression: size_in_bytes
    timestamp: size_date
    time_grains: [day, week, month, quarter, year]
    dimensions: [project_id, dataset, table, field]
    latest_by: [project_id, dataset, table]
    # A period with no measurement has an unknown size.
    config: {treat_null_values_as_zero: false}

  - <<: *sizes
    name: size_gib
    label: Size (GiB)
    description: Known logical GiB of measured tables, each as of its last measurement in the period.
    expression: size_in_bytes / 1073741824
