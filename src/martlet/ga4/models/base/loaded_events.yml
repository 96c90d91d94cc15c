description: Every export row that was loaded and not superseded, duplicates included.
kind: history
partition_by: event_date
cluster_by: [event_name]
duckdb_compression: {event_id: uncompressed}
columns:
  source_name: STRING. The file or BigQuery table that held the row.
  source_modified_at: TIMESTAMP. When that source was last written.
  export_kind:
  property_id:
  stream_id:
  platform:
  event_id:
  event_date:
  event_timestamp:
  event_name:
  batch_page_id: INT64. Rises with each page of a visit.
  batch_ordering_id: INT64. Rises with each request from a page.
  batch_event_index: INT64. Place of the event in its request.
  client_id:
  user_id:
  user_first_touch_timestamp:
  is_active_user:
  analytics_storage:
  ads_storage:
  device_type:
  device_brand:
  device_model:
  operating_system:
  operating_system_version:
  language:
  browser:
  browser_version:
  hostname:
  continent:
  sub_continent:
  country:
  region:
  city:
  metro:
  app_id:
  app_version:
  first_user_source:
  first_user_medium:
  first_user_campaign:
  collected_source: STRING. Source that was collected with the event.
  collected_medium: STRING. Medium that was collected with the event.
  collected_campaign: STRING. Campaign that was collected with the event.
  collected_campaign_id: STRING. Campaign id that was collected with the event.
  collected_term: STRING. Search term that was collected with the event.
  collected_content: STRING. Ad content that was collected with the event.
  collected_gclid: STRING. Google Ads click id that was collected with the event.
  google_source:
  google_medium:
  google_campaign:
  google_channel_group:
  event_value_usd:
  transaction_id: STRING. The shop's id of the order, as exported.
  revenue: FLOAT64. Purchase revenue as exported, in its own currency.
  revenue_usd: FLOAT64. Purchase revenue as exported, in US dollars.
  refund:
  refund_usd:
  shipping:
  shipping_usd:
  tax:
  tax_usd:
  item_quantity:
  event_params: ARRAY<STRUCT<key STRING, value STRING>>. The event's parameters, with values as text.
  user_properties: ARRAY<STRUCT<key STRING, value STRING>>. The user's properties, with values as text.
  items: >-
    ARRAY<STRUCT<item_index INT64, item_id STRING, item_name STRING, item_brand STRING, item_variant STRING,
    item_category STRING, item_category2 STRING, item_category3 STRING, item_category4 STRING,
    item_category5 STRING, price FLOAT64, price_usd FLOAT64, quantity INT64, item_revenue FLOAT64,
    item_revenue_usd FLOAT64, item_refund FLOAT64, item_refund_usd FLOAT64, coupon STRING, affiliation STRING,
    location_id STRING, item_list_id STRING, item_list_name STRING, item_list_index STRING, promotion_id STRING,
    promotion_name STRING, creative_name STRING, creative_slot STRING,
    item_params ARRAY<STRUCT<key STRING, value STRING>>>>. The event's items.
