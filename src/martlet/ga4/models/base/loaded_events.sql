-- One row per export row. export_rows is a presented source, and export_sources says where each row is from.
WITH as_text AS (
  SELECT
    export_rows.*,
    export_sources.source_name,
    export_sources.source_modified_at,
    export_sources.export_kind,
    export_sources.property_id,
    SAFE_CAST(IF(
      LENGTH(export_rows.date_text) = 8,
      CONCAT(
        SUBSTR(export_rows.date_text, 1, 4), '-', SUBSTR(export_rows.date_text, 5, 2), '-',
        SUBSTR(export_rows.date_text, 7)
      ),
      REGEXP_EXTRACT(export_rows.date_text, r'^\d{4}-\d\d-\d\d')
    ) AS DATE) AS event_date,
    -- One key's value is in different slots from row to row.
    ARRAY(
      SELECT AS STRUCT
        param.key,
        COALESCE(
          param.value.string_value, CAST(param.value.int_value AS STRING),
          CAST(COALESCE(param.value.float_value, param.value.double_value) AS STRING)
        ) AS value
      FROM UNNEST(export_rows.typed_params) AS param WITH OFFSET AS place
      ORDER BY place
    ) AS event_params,
    ARRAY(
      SELECT AS STRUCT
        param.key,
        COALESCE(
          param.value.string_value, CAST(param.value.int_value AS STRING),
          CAST(COALESCE(param.value.float_value, param.value.double_value) AS STRING)
        ) AS value
      FROM UNNEST(export_rows.typed_properties) AS param WITH OFFSET AS place
      ORDER BY place
    ) AS user_properties,
    ARRAY(
      SELECT AS STRUCT
        item_place AS item_index,
        item.item_id, item.item_name, item.item_brand, item.item_variant, item.item_category,
        item.item_category2, item.item_category3, item.item_category4, item.item_category5,
        item.price, item.price_in_usd AS price_usd, item.quantity,
        item.item_revenue, item.item_revenue_in_usd AS item_revenue_usd,
        item.item_refund, item.item_refund_in_usd AS item_refund_usd,
        item.coupon, item.affiliation, item.location_id, item.item_list_id, item.item_list_name,
        item.item_list_index, item.promotion_id, item.promotion_name, item.creative_name, item.creative_slot,
        ARRAY(
          SELECT AS STRUCT
            param.key,
            COALESCE(
              param.value.string_value, CAST(param.value.int_value AS STRING),
              CAST(COALESCE(param.value.float_value, param.value.double_value) AS STRING)
            ) AS value
          FROM UNNEST(item.item_params) AS param WITH OFFSET AS place
          ORDER BY place
        ) AS item_params
      FROM UNNEST(export_rows.typed_items) AS item WITH OFFSET AS item_place
      ORDER BY item_place
    ) AS items
  FROM export_rows
  INNER JOIN export_sources ON export_sources.origin = export_rows.martlet_origin
)

SELECT
  source_name, source_modified_at, export_kind, property_id, stream_id, platform, event_date,
  event_name, batch_page_id, batch_ordering_id, batch_event_index, is_active_user,
  analytics_storage, ads_storage, device_type, device_brand, device_model, operating_system,
  operating_system_version, language, browser, browser_version, hostname, continent, sub_continent,
  country, region, city, metro, app_id, app_version, first_user_source, first_user_medium,
  first_user_campaign, collected_source, collected_medium, collected_campaign, collected_campaign_id,
  collected_term, collected_content, collected_gclid, google_channel_group, event_value_usd,
  transaction_id, revenue, revenue_usd, refund, refund_usd, shipping, shipping_usd, tax, tax_usd,
  item_quantity, event_params, user_properties, items,
  NULLIF(client_id, '') AS client_id,
  NULLIF(user_id, '') AS user_id,
  TIMESTAMP_MICROS(event_micros) AS event_timestamp,
  TIMESTAMP_MICROS(first_touch_micros) AS user_first_touch_timestamp,
  IF(cross_source IS NULL, manual_source, cross_source) AS google_source,
  IF(cross_source IS NULL, manual_medium, cross_medium) AS google_medium,
  IF(cross_source IS NULL, manual_campaign, cross_campaign) AS google_campaign,
  -- Stored ids are compared with new ones to find duplicates, so this text must never change.
  -- Control characters part the fields and stand for NULL; lists are sorted; amounts are in millionths.
  TO_HEX(MD5(ARRAY_TO_STRING([
    stream_id, NULLIF(client_id, ''), NULLIF(user_id, ''), event_name,
    CAST(event_date AS STRING), CAST(event_micros AS STRING),
    CAST(batch_page_id AS STRING), CAST(batch_ordering_id AS STRING), CAST(batch_event_index AS STRING),
    transaction_id, CAST(item_quantity AS STRING),
    CAST(SAFE_CAST(ROUND(revenue * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(revenue_usd * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(refund * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(refund_usd * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(shipping * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(shipping_usd * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(tax * 1e6) AS INT64) AS STRING),
    CAST(SAFE_CAST(ROUND(tax_usd * 1e6) AS INT64) AS STRING),
    ARRAY_TO_STRING(ARRAY(
      SELECT CONCAT(IFNULL(param.key, ''), CHR(29), IFNULL(param.value, CHR(30))) AS pair
      FROM UNNEST(event_params) AS param
      ORDER BY pair
    ), CHR(28)),
    IF(ARRAY_LENGTH(items) = 0, '', ARRAY_TO_STRING(ARRAY(
      SELECT
        ARRAY_TO_STRING([
          item.item_id, item.item_name, item.item_brand, item.item_variant, item.item_category,
          item.item_category2, item.item_category3, item.item_category4, item.item_category5,
          CAST(item.quantity AS STRING),
          CAST(SAFE_CAST(ROUND(item.price * 1e6) AS INT64) AS STRING),
          CAST(SAFE_CAST(ROUND(item.item_revenue * 1e6) AS INT64) AS STRING),
          CAST(SAFE_CAST(ROUND(item.item_refund * 1e6) AS INT64) AS STRING),
          item.coupon, item.affiliation, item.location_id, item.item_list_id, item.item_list_name,
          item.item_list_index, item.promotion_id, item.promotion_name, item.creative_name, item.creative_slot,
          IF(ARRAY_LENGTH(item.item_params) = 0, '', ARRAY_TO_STRING(ARRAY(
            SELECT CONCAT(IFNULL(param.key, ''), CHR(29), IFNULL(param.value, CHR(30))) AS pair
            FROM UNNEST(item.item_params) AS param
            ORDER BY pair
          ), CHR(28)))
        ], CHR(27), CHR(30)) AS item_text
      FROM UNNEST(items) AS item
      ORDER BY item_text
    ), CHR(26)))
  ], CHR(31), CHR(30)))) AS event_id
FROM as_text
