"""The made-up shop: its tables, its dbt project and who queries them."""

from dataclasses import dataclass
from datetime import date, timedelta

PROJECT = "demo-shop"
BI_PROJECT = "demo-shop-bi"
ML_PROJECT = "demo-shop-ml"
DBT_PACKAGE = "shop"
DAYS = 90
# Fixed, so that every run of the demo gives the same figures.
LAST_DAY = date(2026, 11, 29)
CALENDAR = [LAST_DAY - timedelta(DAYS - 1 - n) for n in range(DAYS)]
GIB = 2**30


@dataclass(frozen=True)
class ShopTable:
    """`columns` gives each one's GiB. One with `parents` is a dbt model, built `runs_a_day` times."""

    name: str
    columns: dict[str, float]
    parents: tuple[str, ...] = ()
    materialized: str = "table"
    runs_a_day: int = 2
    tests_a_day: int = 2

    @property
    def full_name(self) -> str:
        return f"{PROJECT}.{self.name}"

    @property
    def model(self) -> str:
        return self.name.split(".")[1]

    @property
    def key(self) -> str:
        return next(iter(self.columns))

    @property
    def node_id(self) -> str:
        return f"model.{DBT_PACKAGE}.{self.model}" if self.parents else f"source.{DBT_PACKAGE}.{self.name}"

    @property
    def test_id(self) -> str:
        return f"test.{DBT_PACKAGE}.not_null_{self.model}_{self.key}.{self.model.encode().hex()[-10:]}"


_EVENTS: dict[str, float] = {"event_id": 1200, "customer_id": 600, "event_at": 600, "name": 900}
_ORDERS: dict[str, float] = {"order_id": 30, "customer_id": 30, "ordered_at": 30, "amount": 30}
_PRODUCTS = {"product_id": 0.01, "title": 0.05, "category": 0.02}
_RETURNS: dict[str, float] = {"order_id": 8, "returned_at": 8, "reason": 20}

TABLES = {
    table.name: table
    for table in (
        ShopTable("raw.orders", _ORDERS | {"status": 45}),
        ShopTable("raw.order_items", {"order_id": 100, "product_id": 100, "quantity": 100, "price": 100}),
        ShopTable("raw.customers", {"customer_id": 5, "email": 20, "country": 5, "created_at": 5}),
        ShopTable("raw.products", _PRODUCTS),
        # Waste: nobody reads the payload.
        ShopTable("raw.events", _EVENTS | {"payload": 7800}),
        ShopTable("raw.ad_spend", {"day": 0.2, "campaign": 0.9, "spend": 0.2}),
        ShopTable("raw.returns", _RETURNS),
        # Waste: still loaded, never read.
        ShopTable("raw.old_clickstream", {"click_id": 700, "clicked_at": 700, "url": 2900}),
        ShopTable("staging.stg_orders", _ORDERS, ("raw.orders",)),
        ShopTable(
            "staging.stg_items", {"order_id": 100, "product_id": 100, "revenue": 100}, ("raw.order_items",)
        ),
        ShopTable("staging.stg_customers", {"customer_id": 5, "country": 5}, ("raw.customers",), "view"),
        # Waste: a build reads three days, but its test reads them all.
        ShopTable("staging.stg_events", _EVENTS, ("raw.events",), "incremental", 12, tests_a_day=6),
        # No waste: it is read, but only through the view marts.returns_overview.
        ShopTable("staging.stg_returns", _RETURNS, ("raw.returns",)),
        # Waste: rebuilt from all events twice a day, for marts.legacy_funnel, which nobody reads.
        ShopTable(
            "staging.int_funnel_steps",
            {"customer_id": 150, "event_at": 150, "step": 200},
            ("staging.stg_events",),
        ),
        ShopTable(
            "marts.legacy_funnel", {"event_at": 9, "step": 12, "visitors": 9}, ("staging.int_funnel_steps",)
        ),
        ShopTable(
            "marts.fct_orders",
            {"order_id": 30, "customer_id": 30, "ordered_at": 30, "country": 35, "revenue": 30},
            ("staging.stg_orders", "staging.stg_items", "staging.stg_customers"),
            runs_a_day=12,
        ),
        # Waste: see DAYS_REBUILT.
        ShopTable(
            "marts.fct_sessions",
            {"session_id": 180, "customer_id": 90, "started_at": 90, "channel": 120, "pages": 90},
            ("staging.stg_events",),
            "incremental",
            12,
        ),
        ShopTable(
            "marts.dim_customers",
            {"customer_id": 5, "country": 5, "lifetime_value": 5},
            ("staging.stg_customers", "marts.fct_orders"),
        ),
        ShopTable("marts.dim_products", _PRODUCTS, ("raw.products",)),
        ShopTable(
            "marts.attribution",
            {"ordered_at": 30, "channel": 40, "campaign": 60, "revenue": 30},
            ("marts.fct_sessions", "marts.fct_orders", "raw.ad_spend"),
        ),
        # Waste: built every two hours, and read once a day.
        ShopTable(
            "marts.product_affinity",
            {"product_id": 2, "other_product_id": 2, "quantity": 2},
            ("staging.stg_items", "staging.stg_orders"),
            runs_a_day=12,
        ),
        ShopTable("marts.returns_overview", _RETURNS, ("staging.stg_returns",), "view"),
        # No waste, though no query reads them: the Storage API does, a monthly export, and an exposure.
        ShopTable(
            "marts.churn_features",
            {"customer_id": 90, "pages": 90, "revenue": 90},
            ("marts.fct_sessions", "marts.dim_customers"),
        ),
        ShopTable("marts.tax_report", {"ordered_at": 1, "country": 1, "revenue": 1}, ("marts.fct_orders",)),
        ShopTable("marts.board_figures", {"ordered_at": 0.1, "revenue": 0.1}, ("marts.fct_orders",)),
    )
}
# Two models changed on this Tuesday. One has cost more ever since, and the other has not.
CHANGE_DAY = CALENDAR[77]
DAYS_REBUILT = {"fct_sessions": (3, 14), "stg_events": (3, 3)}


def days_rebuilt(table: ShopTable, day: date) -> int:
    """Of the hundred that an incremental model holds."""
    return DAYS_REBUILT[table.model][day >= CHANGE_DAY]


def model_sql(table: ShopTable, day: date) -> str:
    first, *others = (TABLES[parent] for parent in table.parents)
    sql = f"  select {', '.join(table.columns)}\n  from `{first.full_name}`"
    for other in others:
        shared = next((name for name in other.columns if name in first.columns), other.key)
        sql += f"\n  join `{other.full_name}` using ({shared})"
    if table.materialized == "incremental":
        sql += f"\n  where date(event_at) >= current_date - {days_rebuilt(table, day)}"
    if table.model == "dim_customers" and day >= CHANGE_DAY:
        sql += "\n  where country is not null"
    return sql


DBT = (
    f"dbt@{PROJECT}.iam.gserviceaccount.com",
    "dbt-bigquery-1.10.2 gl-python/3.12.7 grpc/1.71.0 gax/2.24.2",
)
LOOKER = (
    f"looker@{BI_PROJECT}.iam.gserviceaccount.com",
    "Looker/25.4 (GPN:Looker;) SimbaJDBCDriverforGoogleBigQuery",
)
FIVETRAN = (f"fivetran@{PROJECT}.iam.gserviceaccount.com", "Fivetran/1.0 (GPN:Fivetran;)")
HIGHTOUCH = (f"hightouch@{PROJECT}.iam.gserviceaccount.com", "Hightouch/1.0 (GPN:Hightouch;)")
SCHEDULER = (f"scheduler@{PROJECT}.iam.gserviceaccount.com", "BigQuery Data Transfer Service")
STATUS_PAGE = (f"status-page@{PROJECT}.iam.gserviceaccount.com", "gcloud-node-bigquery/8.1.1")
BROWSER = (
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 Chrome/140.0 Safari/537.36,gzip(gfe)"
)
NOTEBOOK = "gl-python/3.12.7 grpc/1.71.0 gax/2.24.2 gccl/3.38.0"
TRAINER = (f"trainer@{ML_PROJECT}.iam.gserviceaccount.com", NOTEBOOK)
ANALYSTS = [f"{team}-{n}@example.com" for team in ("analyst", "marketing", "finance") for n in (1, 2, 3)]
