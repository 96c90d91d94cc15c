-- One row per event and parameter.
SELECT
  TO_HEX(MD5(CONCAT(event_id, IFNULL(param.key, '')))) AS param_id,
  event_id, event_date, event_timestamp, event_name, client_id, user_id, stream_id, property_id,
  param.key AS param_key,
  param.value AS param_value,
  IF(REGEXP_CONTAINS(param.value, @number_pattern), SAFE_CAST(param.value AS FLOAT64), NULL) AS param_number,
  continent, country, device_type, browser, operating_system,
  first_user_source, first_user_medium, first_user_campaign
FROM kept_events
CROSS JOIN UNNEST(IF(
  ARRAY_LENGTH(kept_events.event_params) > 0,
  kept_events.event_params,
  [STRUCT(CAST(NULL AS STRING) AS key, CAST(NULL AS STRING) AS value)]
)) AS param
