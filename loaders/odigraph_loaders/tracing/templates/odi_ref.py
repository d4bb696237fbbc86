"""The methods of odiRef that a Procedure or a scenario can call."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from odigraph.gap_reasons import Reason
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.tracing.locations import url_of, user_of
from odigraph_loaders.tracing.placeholders import Placeholder, PlaceholderKind, Placeholders
from odigraph_loaders.tracing.templates.object_names import NameRequest, ObjectNames

_OBJECT_OVERLOADS = {
    1: ("name",),
    2: ("name", "location"),
    3: ("mode", "name", "location"),
    4: ("mode", "name", "logical_schema", "location"),
    5: ("mode", "name", "logical_schema", "context", "location"),
    7: ("mode", "name", "logical_schema", "context", "location", "partition_type", "partition"),
}
_SCHEMA_OVERLOADS = {
    0: (),
    1: ("location",),
    2: ("logical_schema", "location"),
    3: ("logical_schema", "context", "location"),
}
_DEFAULT_SCHEMA = "DefaultPSchema"
_RUN_FACTS = re.compile(
    r"get(?:Session|SysDate|Context|Step|PrevStepLog|LoadPlanInstance|User|Nb[A-Z]\w*|Package|OdiGeneratedAccessName)"
)
_NO_RESULT = re.compile(r"set[A-Z]\w*|flush|log[A-Z]\w*")
_SESSION_KEYS = ("SESS_NO", "SESS_GUID", "GLOBAL_ID")
_CONTEXT_KEYS = ("CONTEXT_CODE", "CTX_CODE")
_SECRET = re.compile(r"PASS|PWD")
_SYNTAX = {
    "DDL_NULL": "NULL",
    "DATE_FCT": "CURRENT_TIMESTAMP",
    "TAB_ALIAS_WORD": "",
    "COL_ALIAS_WORD": "",
}


class OdiRef:
    """Answers the calls of odiRef's methods. `target` and `source` are the places of the task's two commands."""

    def __init__(
        self,
        names: ObjectNames,
        placeholders: Placeholders,
        options: Mapping[str, str],
        target: SchemaBinding,
        source: SchemaBinding,
        context: str | None,
    ) -> None:
        self._names = names
        self._placeholders = placeholders
        self._options = options
        self._sides = {"DEST": target, "SRC": source}
        self._context = context

    def call(self, method: str, arguments: Sequence[str]) -> str:
        plain, default = method.removesuffix(_DEFAULT_SCHEMA), method.endswith(_DEFAULT_SCHEMA)
        if plain in ("getObjectName", "getObjectShortName") and (request := _request(*arguments)):
            if plain == "getObjectName":
                return self._names.object_name(request, default=default)
            return self._names.short_name(request, self._names.place(request))
        if plain in ("getSchemaName", "getCatalogName") and (request := _request(*arguments, of_schema=True)):
            name = self._names.schema_name if plain == "getSchemaName" else self._names.catalog_name
            return name(self._names.place(request, default=default), work=request.location == "W")
        label = self._placeholders.labelled(f"odiRef.{method}({', '.join(f'{argument!r}' for argument in arguments)})")
        return self._described(method, arguments, label.replace("'", '"'))

    def connection(self, method: str, arguments: Sequence[str]) -> SchemaBinding | None:
        """Returns where the JDBC connection that the method gives leads. Returns None for any other method."""
        first, context, *_ = *arguments, "", ""
        if method == "getJDBCConnectionFromLSchema":
            return self._names.place(NameRequest("any", logical_schema=first, context=context))
        if method == "getJDBCConnection":
            return self._sides.get(first.upper()) or self._names.repository(first)
        return None

    def _described(self, method: str, arguments: Sequence[str], label: str) -> str:
        key = arguments[0].strip().upper() if arguments else ""
        if method in ("getOption", "getUserExit"):
            return self._options[key] if key in self._options else self._open(label, PlaceholderKind.UNKNOWN)
        if method == "getInfo":
            return self._info(key, label)
        if method == "getQuotedString" and arguments:
            return '"{}"'.format(arguments[0].replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))
        if method == "getFormattedName" and arguments:
            return self._names.short_name(NameRequest(arguments[0]), self._sides["DEST"])
        if method == "getDataType" and arguments:
            return "VARCHAR(4000)"  # Which type it is has no bearing on lineage.
        if method in ("getSession", "getContext") and key in _CONTEXT_KEYS and self._context:
            return self._context
        if _RUN_FACTS.fullmatch(method):
            return self._open(
                label,
                PlaceholderKind.SESSION if method == "getSession" and key in _SESSION_KEYS else PlaceholderKind.RUN,
            )
        return "" if _NO_RESULT.fullmatch(method) else self._open(label, PlaceholderKind.UNKNOWN)

    def _info(self, key: str, label: str) -> str:
        side, _, fact = key.partition("_")
        place = self._sides.get(side)
        if _SECRET.search(key):
            return "REDACTED"
        if place is None:
            return self._open(label, PlaceholderKind.RUN)
        if fact in _SYNTAX:
            return _SYNTAX[fact]
        if fact.endswith(("SCHEMA", "CATALOG")):
            if fact.startswith("DEF"):
                place = self._names.place(NameRequest(logical_schema=place.logical_schema), default=True)
            name = self._names.schema_name if fact.endswith("SCHEMA") else self._names.catalog_name
            return name(place, work=fact.startswith(("WORK_", "DEFW_")))
        server = place.server
        facts = {
            "LSCHEMA_NAME": place.logical_schema,
            "JAVA_URL": url_of(place),
            "JAVA_DRIVER": (server and server.driver) or "",
            "USER_NAME": user_of(place),
            "CON_NAME": server.name if server else None,
            "DSERV_NAME": (server and server.link) or "",
        }
        value = facts.get(fact)
        return self._open(label, PlaceholderKind.RUN) if value is None else value

    def _open(self, label: str, kind: PlaceholderKind) -> str:
        return self._placeholders.add(Placeholder(label, Reason.UNRESOLVED_TEMPLATE, kind))


@lru_cache(maxsize=16_384)
def _request(*arguments: str, of_schema: bool = False) -> NameRequest | None:
    overloads: Mapping[int, tuple[str, ...]] = _SCHEMA_OVERLOADS if of_schema else _OBJECT_OVERLOADS
    if (fields := overloads.get(len(arguments))) is None:
        return None
    request = NameRequest(**dict(zip(fields, arguments, strict=True)))
    if request.mode in ("L", "R") and request.location in ("D", "W", "A"):
        return request
    location = request.location.strip().upper()
    if len(location) > 1 and not request.logical_schema:  # A logical schema where the location belongs
        return request._replace(logical_schema=request.location, location="D")
    return request._replace(mode=request.mode.strip().upper(), location=location)
