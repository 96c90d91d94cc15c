description: One row per event, flat and without duplicates.
kind: window
partition_by: event_date
cluster_by: [event_name]
view_in_duckdb: true
columns:
  event_id:
  event_date:
  event_timestamp:
  event_order:
  event_name:
  client_id:
  session_id:
  user_id:
  session_number:
  page_location: STRING. The page's URL, less the parameters that the settings strip.
  hostname:
  page_path:
  query_params: STRING. What follows the ? of the URL, less the parameters that the settings strip.
  fragment: STRING. What follows the hash sign of the URL.
  page_title: STRING. Title of the page.
  page_referrer: STRING. URL of the page before.
  screen_name: STRING. Screen of the app.
  link_click_target: STRING. The clicked link, from click_element_url or link_url.
  is_engaged: BOOL. Whether the event is marked as session_engaged.
  is_entrance: BOOL. Whether Google marked the event as the first view of its session.
  is_key_event: BOOL. Whether the key_events setting names the event.
  engagement_seconds:
  traffic_source: STRING. Source that came with this event; google for an untagged Google Ads click.
  traffic_medium:
  traffic_campaign:
  traffic_term:
  traffic_content:
  traffic_referrer:
  click_id: STRING. The gclid, gbraid or wbraid of a Google Ads click.
  first_user_source:
  first_user_medium:
  first_user_campaign:
  google_source:
  google_medium:
  google_campaign:
  google_channel_group:
  device_type:
  device_brand:
  device_model:
  operating_system:
  operating_system_version:
  language:
  browser:
  browser_version:
  continent:
  sub_continent:
  country:
  region:
  city:
  metro:
  analytics_storage:
  ads_storage:
  user_first_touch_timestamp:
  is_active_user:
  event_value_usd:
  transaction_id:
  currency:
  revenue: FLOAT64. Revenue in its own currency. Repeated purchases are here too, so add up transactions.
  revenue_usd: FLOAT64. Revenue in US dollars. Repeated purchases are here too, so add up transactions.
  refund:
  refund_usd:
  shipping:
  shipping_usd:
  tax:
  tax_usd:
  item_quantity:
  app_id:
  app_version:
  platform:
  stream_id:
  property_id:
  export_kind:
