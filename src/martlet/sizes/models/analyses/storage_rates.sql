-- One row per table: its last known monthly storage bill, per logical GiB.
SELECT
  project_id,
  dataset,
  `table`,
  SAFE_DIVIDE(
    IF(
      storage_billing_model = 'PHYSICAL',
      (active_physical_bytes + COALESCE(fail_safe_physical_bytes, 0)) * @usd_active_physical
        + long_term_physical_bytes * @usd_long_term_physical,
      active_logical_bytes * @usd_active_logical + long_term_logical_bytes * @usd_long_term_logical
    ),
    active_logical_bytes + long_term_logical_bytes
  ) AS usd_per_gib,
  is_deleted OR table_type IN UNNEST(@sharing_types) OR table_type IN UNNEST(@cloud_storage_types) AS is_unpriced
FROM table_storage
WHERE size_date <= @last_day
QUALIFY ROW_NUMBER() OVER (PARTITION BY project_id, dataset, `table` ORDER BY size_date DESC) = 1
