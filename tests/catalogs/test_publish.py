import json
import re

import pytest

from odigraph_service.unity import plan
from tests.catalogs.wiring import odi


def refusal(status, code, message):
    return status, {"error_code": code, "message": message}


def end_of(one):
    [(kind, named)] = one.items()
    return kind, named["name"]


class Metastore:
    """The external metadata and lineage API, with its documented rules, and pages of three."""

    def __init__(self):
        self.objects, self.relationships, self.absent_tables = {}, {}, set()

    def __call__(self, request):
        kind, _, name = request.path.removeprefix("/api/2.0/lineage-tracking/").partition("/")
        return self.metadata(request, name) if kind == "external-metadata" else self.lineage(request)

    def page(self, request, key, items):
        start = int(request.query.get("page_token", 0))
        return 200, {key: items[start : start + 3], "next_page_token": str(start + 3) if items[start + 3 :] else ""}

    def metadata(self, request, name):
        body = request.body
        if request.method == "GET":
            return self.page(request, "external_metadata", list(self.objects.values()))
        if request.method == "DELETE":
            del self.objects[name]
            gone = ("external_metadata", name)
            self.relationships = {ends: one for ends, one in self.relationships.items() if gone not in ends}
            return 200, {}
        properties, columns = body["properties"], body.get("columns", [])
        if not (
            re.fullmatch(r"[^./ A-Z]{1,255}", body["name"])
            and len(body["description"]) <= 5000
            and all(properties.values())
            and len("".join([*properties, *properties.values()])) <= 5000
            and len(set(columns)) == len(columns)
        ):
            return refusal(400, "INVALID_PARAMETER_VALUE", "Outside the limits")
        return self.put(request, self.objects, body["name"])

    def lineage(self, request):
        query = request.query
        if request.method == "GET":
            side = query["lineage_direction"] == "UPSTREAM"
            wanted = ("external_metadata", query["object_info.external_metadata.name"])
            found = [{"external_lineage_info": one} for ends, one in self.relationships.items() if ends[side] == wanted]
            return self.page(request, "external_lineage_relationships", found)
        if request.method == "DELETE":
            del self.relationships[tuple((key.split(".")[2], query[key]) for key in sorted(query))]
            return 200, {}
        ends = end_of(request.body["source"]), end_of(request.body["target"])
        if all(kind == "table" for kind, _ in ends):
            return refusal(400, "INVALID_PARAMETER_VALUE", "One end must be external")
        for side, (kind, name) in zip(("source", "target"), ends, strict=True):
            if name in self.absent_tables or (kind != "table" and name not in self.objects):
                return refusal(404, "NOT_FOUND", f"{name} does not exist")
            used = {pair[side] for pair in request.body.get("columns", ())}
            if kind != "table" and not used <= set(self.objects[name].get("columns", ())):
                return refusal(400, "INVALID_PARAMETER_VALUE", "Unknown column")
        return self.put(request, self.relationships, ends)

    def put(self, request, held, key):
        if request.method == "PATCH":
            held[key] |= {field: request.body.get(field, []) for field in request.query["update_mask"].split(",")}
        elif key in held:
            return refusal(409, "ALREADY_EXISTS", "It exists")
        else:
            held[key] = request.body
        return 200, held[key]

    def flows(self):
        def short(end):
            return re.sub("_[0-9a-f]{8}$", "", end[1])

        return {
            f"{short(source)}.{pair['source']}>{short(target)}.{pair['target']}"
            for (source, target), one in self.relationships.items()
            for pair in one.get("columns", ())
        }


@pytest.fixture
def metastore(databricks):
    metastore = Metastore()
    metastore.requests = databricks(metastore).requests
    return metastore


@pytest.fixture
def publish(run, tmp_path, metastore):
    def publish(sketch, *more, status=0):
        store = (odi(sketch) if isinstance(sketch, str) else sketch).save(tmp_path)
        return run("publish", "unity", "--store", store, *more, status=status)

    return publish


def test_without_apply_nothing_is_sent(publish, metastore):
    assert "2 external objects and 1 relationship" in publish("S.A.X>D.T.X").out
    assert not metastore.requests


def test_the_demo_reaches_back_to_its_sources_and_a_second_run_changes_nothing(run, demo, metastore):
    arguments = (
        "publish",
        "unity",
        *demo.store,
        *demo.config,
        "--lineage",
        demo.lineage,
        "--apply",
        "--format",
        "json",
    )
    first = json.loads(run(*arguments).out)
    assert {
        "odi_shop_orders.discount>main.bronze.orders.discount",
        "main.gold.fact_sales.amount>odi_mart_commissions.commission",
    } <= metastore.flows()
    assert not any(target == ("table", "main.gold.fact_sales") for _, target in metastore.relationships)
    metastore.requests.clear()
    second = json.loads(run(*arguments).out)["applied"]
    assert second["objects"] == {"unchanged": len(first["objects"])}
    assert second["relationships"] == {"unchanged": len(first["relationships"])}
    assert {request.method for request in metastore.requests} == {"GET"}


def test_between_two_unity_tables_the_job_stands_in_the_middle(publish, metastore):
    publish("S.A.X>D.T.Y", "--map", "*=c.*", "--map", "D.T.Y=z", "--apply")
    assert metastore.flows() == {"c.s.a.x>odi_m_d_t.z", "odi_m_d_t.z>c.d.t.z"}


def test_changes_are_updated_and_only_pruning_deletes(publish, metastore):
    metastore.objects["theirs"] = {"name": "theirs", "system_type": "OTHER", "entity_type": "report"}
    publish("S.A.X>D.T.X S.B.X>D.T.X S.A.X>D.U.X D.T.X>D.U.X", "--apply")
    later = "S.A.Y>D.T.X D.T.X>D.U.X"
    assert "Objects: 1 stale, 2 unchanged, 1 updated" in publish(later, "--apply").out
    assert len(metastore.relationships) == 4
    publish(later, "--apply", "--prune")
    assert metastore.flows() == {"odi_s_a.y>odi_d_t.x", "odi_d_t.x>odi_d_u.x"}
    assert "theirs" in metastore.objects


def test_odd_and_long_names_keep_within_the_rules(publish, metastore):
    sketch = odi(f"S.a/b.X>S.A_B.X S.A_B.X>S.{'N' * 300}.X")
    sketch.dataset("S.A_B", description="long " * 2000)
    publish(sketch, "--apply")
    assert len(metastore.objects) == 3


def test_somebody_elses_object_is_never_overwritten(publish, metastore):
    publish("S.A.X>D.T.X", "--apply")
    for one in metastore.objects.values():
        one["properties"] = {}
    assert "odigraph did not publish it" in publish("S.A.Y>D.T.Y", "--apply", status=2).err
    assert metastore.flows() == {"odi_s_a.x>odi_d_t.x"}


def test_a_refusal_is_reported_and_the_rest_goes_on(publish, metastore):
    metastore.absent_tables = {"c.d.t"}
    assert "c.d.t does not exist" in publish("S.A.X>D.T.X S.A.X>D.U.X", "--map", "D=c.d", "--apply", status=2).err
    assert metastore.flows() == {"odi_s_a.x>c.d.u.x"}


def test_a_plan_over_the_limits_is_refused(publish, monkeypatch):
    monkeypatch.setattr(plan, "MAX_OBJECTS", 1)
    assert "Narrow it" in publish("S.A.X>D.T.X", status=2).err


def test_pruning_refuses_a_filter(publish):
    assert "--prune would delete" in publish("S.A.X>D.T.X", "--prune", "--job", "M", status=2).err
