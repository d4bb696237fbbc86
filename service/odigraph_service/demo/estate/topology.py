"""Technologies, data servers, physical and logical schemas, contexts and agents."""

from odigraph_service.demo.estate.rows import RepositoryState, Row

_DRIVERS = {"ORACLE": "oracle.jdbc.OracleDriver", "FILE": "com.sunopsis.jdbc.driver.file.FileDriver"}
_MASKS = {
    "ORACLE": ("%SCHEMA.%OBJECT", "%SCHEMA.%OBJECT@%DSERVER"),
    "MICROSOFT_SQL_SERVER": ("%CATALOG.%SCHEMA.%OBJECT", "%DSERVER.%CATALOG.%SCHEMA.%OBJECT"),
    "MYSQL": ("%CATALOG.%OBJECT", "%CATALOG.%OBJECT"),
    "FILE": ("%SCHEMA/%OBJECT", "%SCHEMA/%OBJECT"),
}


def technology_row(ledger: RepositoryState, code: str) -> Row:
    if known := ledger.named.get(("Techno", code)):
        return known
    local, remote = _MASKS.get(code, ("%SCHEMA.%OBJECT", "%SCHEMA.%OBJECT"))
    row = Row(ledger, "Techno", code).register()
    return row.set(TechIntName=code, TechnoName=code.title(), LocObjPattern=local, RemObjPattern=remote)


class ServerRow(Row):
    def __init__(
        self, ledger: RepositoryState, name: str, technology: str, url: str | None, user: str | None, link: str | None
    ) -> None:
        self.technology = technology_row(ledger, technology)
        super().__init__(self.technology, "Connect", name, top_level=True)
        url = url or _default_url(name, technology)
        self.register().set(ConName=name, ConnectType="D", JavaDriver=_DRIVERS.get(technology), IndJndi=False)
        self.set(UserName=user, DservName=link, ITxtJavaUrl=self.add("Mtxt", Txt=url, FullTxt=url))
        self._schemas: dict[tuple[str | None, str], Row] = {}

    def schema(self, name: str, *, work: str | None = None, catalog: str | None = None) -> Row:
        """A physical schema, made on first use. The first is the server's default."""
        if (catalog, name) not in self._schemas:
            label = ".".join(filter(None, (self.name, catalog, name)))
            row = self.add("Pschema", label, ExtName=label, DefConPschema=not self._schemas, PschemaType="ODI.PS")
            row.set(SchemaName=name, WschemaName=work or name, CatalogName=catalog, WcatalogName=catalog)
            row.set(ColPrfTab="C$_", IntPrfTab="I$_", ErrPrfTab="E$_", IdxPrfTab="IX$_")
            row.set(JrnPrfTab="J$", JrnPrfVie="JV$", JrnPrfTrg="T$")
            row.set(**{mask: self.technology.fields[mask] for mask in ("LocObjPattern", "RemObjPattern")})
            self._schemas[catalog, name] = row
        return self._schemas[catalog, name]


def _default_url(name: str, technology: str) -> str:
    host = f"{name.lower().replace('_', '-').replace(' ', '-')}.example"
    urls = {"ORACLE": f"jdbc:oracle:thin:@//{host}:1521/{name}", "FILE": "jdbc:snps:dbfile"}
    return urls.get(technology, f"jdbc:{technology.lower()}://{host}/{name}")


class ContextRow(Row):
    def __init__(self, ledger: RepositoryState, code: str, default: bool) -> None:
        super().__init__(ledger, "Context", code)
        self.register().set(ContextCode=code, ContextName=code.title(), DefCont=default)

    def map(self, logical_schema: str, physical: Row) -> None:
        """Says where a logical schema is in this context, and makes the logical schema if it is new."""
        logical = self.ledger.named.get(("Lschema", logical_schema))
        if not logical:
            logical = Row(physical.ancestry()[0], "Lschema", logical_schema, top_level=True)
            logical.register().set(LschemaName=logical_schema)
        self.add("PschemaCont", logical_schema, ILschema=logical, IPschema=physical)

    def agent(self, name: str, *, host: str = "agent.example", port: int = 20910, max_sessions: int = 5) -> Row:
        """A physical agent, and the logical agent of the same name that leads to it in this context."""
        agent = Row(self.ledger, "Agent", name).set(AgentName=name, HostName=host, HostPort=port)
        self.add("AllocAgent", IAgent=agent, ILagent=Row(self.ledger, "Lagent", name).set(LagentName=name))
        return agent.set(MaxThread=max_sessions)


def technology_of(ledger: RepositoryState, logical_schema: str | None) -> str:
    logical = ledger.named.get(("Lschema", logical_schema or ""))
    return logical.owner.name if logical and logical.owner else "ORACLE"
