description: One row per event and parameter. An event without parameters has one row with no key.
kind: view
columns:
  param_id: STRING. Hash of event_id and the key.
  event_id:
  event_date:
  event_timestamp:
  event_name:
  client_id:
  user_id:
  stream_id:
  property_id:
  param_key: STRING. Name of the parameter.
  param_value: STRING. Its value as text, whichever slot held it.
  param_number: FLOAT64. Its value, if that is a number.
  continent:
  country:
  device_type:
  browser:
  operating_system:
  first_user_source:
  first_user_medium:
  first_user_campaign:
