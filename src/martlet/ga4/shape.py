"""The fields that are read from the export. `models/base/loaded_events.sql` takes it from there."""

from martlet.core.types import Type, parse_type
from martlet.warehouse.shapes import Layout, Shape

_PAIRS = """ARRAY<STRUCT<key STRING,
    value STRUCT<string_value STRING, int_value INT64, float_value FLOAT64, double_value FLOAT64>>>"""
_ITEMS = f"""ARRAY<STRUCT<item_id STRING, item_name STRING, item_brand STRING, item_variant STRING,
    item_category STRING, item_category2 STRING, item_category3 STRING, item_category4 STRING,
    item_category5 STRING, price_in_usd FLOAT64, price FLOAT64, quantity INT64, item_revenue_in_usd FLOAT64,
    item_revenue FLOAT64, item_refund_in_usd FLOAT64, item_refund FLOAT64, coupon STRING, affiliation STRING,
    location_id STRING, item_list_id STRING, item_list_name STRING, item_list_index STRING,
    promotion_id STRING, promotion_name STRING, creative_name STRING, creative_slot STRING,
    item_params {_PAIRS}>>"""
_LAST_CLICK = "session_traffic_source_last_click"

# By type, each column and its paths. Alternatives are separated by spaces.
_FIELDS = {
    "BOOL": {"is_active_user": "is_active_user"},
    _PAIRS: {"typed_params": "event_params", "typed_properties": "user_properties"},
    _ITEMS: {"typed_items": "items"},
    "INT64": {
        "event_micros": "event_timestamp",
        "first_touch_micros": "user_first_touch_timestamp",
        "batch_page_id": "batch_page_id",
        "batch_ordering_id": "batch_ordering_id",
        "batch_event_index": "batch_event_index",
        "item_quantity": "ecommerce.total_item_quantity",
    },
    "FLOAT64": {
        "event_value_usd": "event_value_in_usd",
        "revenue": "ecommerce.purchase_revenue",
        "revenue_usd": "ecommerce.purchase_revenue_in_usd",
        "refund": "ecommerce.refund_value",
        "refund_usd": "ecommerce.refund_value_in_usd",
        "shipping": "ecommerce.shipping_value",
        "shipping_usd": "ecommerce.shipping_value_in_usd",
        "tax": "ecommerce.tax_value",
        "tax_usd": "ecommerce.tax_value_in_usd",
    },
    "STRING": {
        "date_text": "event_date",
        "event_name": "event_name",
        "stream_id": "stream_id",
        "platform": "platform",
        "client_id": "user_pseudo_id",
        "user_id": "user_id",
        "analytics_storage": "privacy_info.analytics_storage",
        "ads_storage": "privacy_info.ads_storage",
        "device_type": "device.category",
        "device_brand": "device.mobile_brand_name",
        "device_model": "device.mobile_model_name",
        "operating_system": "device.operating_system",
        "operating_system_version": "device.operating_system_version",
        "language": "device.language",
        "browser": "device.web_info.browser device.browser",
        "browser_version": "device.web_info.browser_version device.browser_version",
        "hostname": "device.web_info.hostname",
        **{
            name: f"geo.{name}"
            for name in ("continent", "sub_continent", "country", "region", "city", "metro")
        },
        "app_id": "app_info.id",
        "app_version": "app_info.version",
        "first_user_source": "traffic_source.source",
        "first_user_medium": "traffic_source.medium",
        "first_user_campaign": "traffic_source.name",
        "collected_source": "collected_traffic_source.manual_source",
        "collected_medium": "collected_traffic_source.manual_medium",
        "collected_campaign": "collected_traffic_source.manual_campaign_name",
        "collected_campaign_id": "collected_traffic_source.manual_campaign_id",
        "collected_term": "collected_traffic_source.manual_term",
        "collected_content": "collected_traffic_source.manual_content",
        "collected_gclid": "collected_traffic_source.gclid",
        "manual_source": f"{_LAST_CLICK}.manual_campaign.source",
        "manual_medium": f"{_LAST_CLICK}.manual_campaign.medium",
        "manual_campaign": f"{_LAST_CLICK}.manual_campaign.campaign_name",
        "cross_source": f"{_LAST_CLICK}.cross_channel_campaign.source",
        "cross_medium": f"{_LAST_CLICK}.cross_channel_campaign.medium",
        "cross_campaign": f"{_LAST_CLICK}.cross_channel_campaign.campaign_name",
        "google_channel_group": f"{_LAST_CLICK}.cross_channel_campaign.default_channel_group",
        "transaction_id": "ecommerce.transaction_id",
    },
}

LAYOUT = Layout(
    "export",
    "event_timestamp",
    {column: paths.split() for fields in _FIELDS.values() for column, paths in fields.items()},
    required=(["event_date"], ["event_name"], ["user_pseudo_id"], ["event_params"]),
)
_COLUMNS: dict[str, Type] = {name: parse_type(kind) for kind, fields in _FIELDS.items() for name in fields}
EXPORT = Shape("GA4 events", _COLUMNS, (LAYOUT,))
