description: One row per session, however many days it spans.
kind: table
partition_by: session_date
duckdb_compression: {session_id: uncompressed, client_id: uncompressed, user_key: uncompressed}
columns:
  session_id:
  client_id:
  user_id: STRING. The last user_id that was set in the session.
  user_key:
  session_number:
  session_date:
  session_initiated: TIMESTAMP. Time of the first event.
  session_ended: TIMESTAMP. Time of the last event.
  duration_seconds: FLOAT64. From the first event to the last.
  is_engaged:
  engagement_seconds:
  event_count:
  page_views:
  screen_views:
  key_events:
  purchases:
  currency:
  revenue:
  revenue_usd:
  refund_usd:
  landing_page: STRING. Path of the first page.
  landing_page_location: STRING. URL of the first page.
  landing_page_referrer: STRING. URL from which the first page was reached.
  exit_page: STRING. Path of the last page.
  traffic_source:
  traffic_medium:
  traffic_campaign:
  traffic_term:
  traffic_content:
  traffic_referrer:
  source_category:
  default_channel_group:
  last_non_direct_source: STRING. The own source or, for a direct session, the browser's latest within the attribution window.
  last_non_direct_medium: STRING. Medium of that source.
  last_non_direct_campaign: STRING. Campaign of that source.
  last_non_direct_channel_group: STRING. Channel of that source.
  google_source:
  google_medium:
  google_campaign:
  google_channel_group:
  first_user_source:
  first_user_medium:
  first_user_campaign:
  continent:
  country:
  region:
  city:
  device_type:
  browser:
  operating_system:
  platform:
  stream_id:
  property_id:
