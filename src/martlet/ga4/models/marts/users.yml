description: One row per person. Browsers that share a user_id are one person.
kind: table
duckdb_compression: {user_key: uncompressed, client_id: uncompressed}
columns:
  user_key:
  user_id:
  client_id: STRING. The browser or install that was used last.
  clients: INT64. Browsers and installs.
  first_date: DATE. Day of the first event.
  last_date: DATE. Day of the last event.
  first_seen: TIMESTAMP. Time of the first event.
  last_seen: TIMESTAMP. Time of the last event.
  sessions:
  engaged_sessions:
  engagement_seconds:
  event_count:
  page_views:
  key_events:
  purchases:
  currency:
  revenue:
  revenue_usd:
  refund_usd:
  first_user_source:
  first_user_medium:
  first_user_campaign:
  country:
  device_type:
