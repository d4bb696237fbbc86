"""Exports written out by hand, for the shapes that the estate builder never makes."""

from odigraph_loaders.repository.tables import HEAD_TABLES

HEADER = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<SunopsisExport>\n'


def row(kind, **fields):
    values = {name: "null" if value is None else f"<![CDATA[{value}]]>" for name, value in fields.items()}
    lines = (f'\t<Field name="{name}" type="java.lang.String">{value}</Field>\n' for name, value in values.items())
    return f'<Object class="com.sunopsis.dwg.dbobj.Snp{kind}">\n{"".join(lines)}</Object>\n'


def document(*rows):
    return f"{HEADER}{''.join(rows)}</SunopsisExport>\n"


def export(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document(*rows), encoding="latin-1", newline="")
    return path


def cross_reference(key, guid, **path):
    return row(
        "FKXRef",
        RefKey=key,
        RefObjGlobalId=guid,
        RefObjFQName=".".join(path.values()),
        RefObjFQType=".".join(path),
        RefObjFQNameLengths=".".join(str(len(name)) for name in path.values()),
    )


def procedure(number, name, command, **fields):
    return (
        row("Trt", ITrt=number, TrtName=name, TrtType="U", **fields)
        + row("LineTrt", ITrt=number, OrdTrt=0, DefITxt=number)
        + row("TxtHeader", ITxt=number, Txt=command)
    )


def commands(staged):
    """Each procedure's first command, by its id."""
    bundles = map(staged.repository.load, staged.repository.heads("SNP_TRT"))
    return {each.head.id: each.text(each.rows("SNP_LINE_TRT")[0], "DEF_I_TXT").text for each in bundles}


def only(staged, table):
    [head] = staged.repository.heads(table)
    return staged.repository.load(head)


def contents(staged, tables=HEAD_TABLES):
    """All that a loader can see, whichever file it came from."""
    bundles = (staged.repository.load(head) for table in tables for head in staged.repository.heads(table))
    return {each.head.id: (each.head.parent, each.tables, each.texts) for each in bundles}
