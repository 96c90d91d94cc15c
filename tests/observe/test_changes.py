"""schema_changes compares consecutive successful looks."""

import pytest

from tests.observe.runs import model, table, write_run

ORDERS = model("orders")
_CHANGES = """
SELECT command_invocation_id, change_type, coalesce(column_name, resource_name) FROM observe.schema_changes
WHERE change_type NOT LIKE '%first_observed' ORDER BY ALL"""


def changes(project):
    project.observe.record(project.folder / "runs")
    return project.sql(_CHANGES).tuples


def test_each_change_is_reported_once_when_it_is_first_seen(project, tmp_path):
    looks = [
        {"a": "integer", "b": "varchar(3)", "c": "date"},
        {"a": "text", "b": "varchar(9)"},
        {"a": "text", "b": "varchar(9)"},
        {"c": "date", "a": "text", "b": "varchar(9)"},
    ]
    for day, columns in enumerate(looks):
        write_run(tmp_path, day, [ORDERS], profile=table("orders", columns))
    assert changes(project) == [
        ("run-1", "column_removed", "c"),
        ("run-1", "precision_changed", "b"),
        ("run-1", "type_changed", "a"),
        ("run-3", "column_added", "c"),
    ]
    sql = """SELECT generic_pre_data_type, precise_data_type
        FROM observe.schema_changes WHERE change_type = 'type_changed'"""
    assert project.sql(sql).tuples == [("Numeric", "text")]


def test_unselected_unmonitored_or_unreadable_is_not_removed(project, tmp_path):
    seen = table("orders", {"a": "integer"})
    for day, profile in enumerate([seen, None, table("orders", {}), seen]):
        write_run(tmp_path, day, [ORDERS], profile=profile)
    assert changes(project) == []


def test_nodes_come_and_go_within_a_target(project, tmp_path):
    old, new = model("old"), model("new")
    write_run(tmp_path, 0, [ORDERS, old], target="prod")
    write_run(tmp_path, 1, [new], target="dev")
    write_run(tmp_path, 2, [model("orders", description="Edited."), new], target="prod")
    assert changes(project) == [("run-2", "model_added", "new"), ("run-2", "model_removed", "old")]


@pytest.mark.parametrize(
    ("adapter", "wanted"),
    [
        ("postgres", [(5, "column_added", "c")]),
        ("bigquery", [(2, "column_added", "b"), (3, "column_removed", "b"), (5, "column_added", "c")]),
    ],
)
def test_targets_may_be_hosts_with_tables_of_one_name(project, tmp_path, adapter, wanted):
    looks = [(None, "a"), ("prod", "a"), ("staging", "ab"), ("prod", "a"), (None, "a"), (None, "ac")]
    for day, (target, names) in enumerate(looks):
        seen = table("orders", dict.fromkeys(names, "date"))
        write_run(tmp_path, day, [ORDERS], profile=seen, adapter=adapter, target=target)
    assert changes(project) == [(f"run-{day}", *change) for day, *change in wanted]


def test_a_catalog_and_a_profile_neither_disagree_on_spelling_nor_report_twice(project, tmp_path):
    for day, more in enumerate([{}, {"b": "date"}, {"b": "text"}, {"b": "integer"}]):
        write_run(tmp_path, day, [ORDERS], profile=table("orders", {"a": "NUMBER(38,0)"} | more))
        write_run(
            tmp_path, day + 0.5, [ORDERS], catalog=table("orders", {"a": "NUMBER"} | more), which="generate"
        )
    assert changes(project) == [
        ("run-1", "column_added", "b"),
        ("run-2", "type_changed", "b"),
        ("run-3", "type_changed", "b"),
    ]


def test_the_order_of_recording_does_not_matter(project, tmp_path):
    for day in (2, 0, 1):
        columns = dict.fromkeys("abc"[: day + 1], "date")
        project.observe.record(write_run(tmp_path, day, [ORDERS], profile=table("orders", columns)))
    assert changes(project) == [("run-1", "column_added", "b"), ("run-2", "column_added", "c")]
