import pickle

import pytest

from odigraph.config import Config
from odigraph_loaders.reading.scripts import Script, kind_by_name
from odigraph_loaders.reading.staging import stage
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.tracing.tracer import CommandTracer
from odigraph_service.demo.estate import Estate

SCRIPTS = {
    "bin/refill.sh": """#!/bin/sh
. ./settings.sh
say() {
  echo "$1" >> $LOG
}
say "starting"
for kind in "$@"; do
  sqlplus -s $LOGIN <<EOF
whenever sqlerror exit 1
insert into dw.$kind (id) select id from stg.north;
exit
EOF
done
if [ $? -ne 0 ]; then exit 1; fi
""",
    "bin/settings.sh": "export LOGIN=etl/REDACTED@maindb\nLOG=/var/log/refill.log\n",
    "bin/archive.sh": "cd /in\nmv people.csv /archive/\npython3 notify.py\n",
    "bin/pick.sh": """case $MODE in
  full) SOURCE=north ;;
  *) SOURCE=south ;;
esac
echo "insert into dw.sales (id) select id from stg.$SOURCE;" | sqlplus etl/REDACTED@maindb
""",
    "bin/loop.sh": "sh loop.sh\n/opt/odi/bin/startscen.sh -INSTANCE=A $1 -1 GLOBAL DW.REGION=$2\n",
    "bin/load.bat": "@echo off\nrem loads people\nset CTL=people.ctl\nsqlldr etl/REDACTED@maindb control=%CTL%\n",
    "sql/close.sql": "insert into dw.sales (id) select id from stg.&1;\n@@more\n",
    "sql/more.sql": "connect reader/REDACTED@FAR\nupdate crm.clients set name = id;\n",
    "sql/names.sql": "select name from stg.north",
    "ctl/people.ctl": """options (skip=1) -- a header
load data infile '/in/people.csv'
truncate into table stg.north when (person_no != '0')
fields terminated by ',' optionally enclosed by '"' trailing nullcols
(person_no boundfiller, name char(40) "upper(:name)", id expression "to_number(:person_no)", amount constant '0')
""",
}


def _estate():
    estate = Estate()
    estate.server("DB", url="jdbc:oracle:thin:@//db.example:1521/maindb", user="ETL")
    for table in ("STG.NORTH", "STG.SOUTH", "DW.SALES", "DW.REFUNDS"):
        estate.table(table, "ID, NAME, AMOUNT")
    estate.table("CTL.RUNS", "RUN_NO, FEED, STATE")
    far = estate.server("FAR", url="jdbc:oracle:thin:@//far.example:1521/far", user="READER", link="FAR_LINK")
    estate.schema("CRM", server=far).table("CLIENTS", "ID, NAME")
    erp = estate.server("ERP", "MICROSOFT_SQL_SERVER", user="sa")
    for catalog in ("Live", "Copy"):
        estate.default_context.map(catalog.upper(), erp.schema("dbo", catalog=catalog))
    estate.context("TEST").map("STG", estate.server("DB").schema("STG_TEST"))
    estate.files("INBOX", "/in").table("PEOPLE", "PERSON_NO, NAME", resource="people.csv")
    estate.files("OUTBOX", "/out box")
    estate.variable("REGION", "NORTH")
    estate.variable("REGION_CODE", "7")
    estate.variable("RUN", query="select max(run_no) from ctl.runs", on="CTL")
    estate.variable("FEED", query="select min(feed) from ctl.runs", on="CTL")
    estate.variable("USUAL", "SOUTH", query="select min(feed) from ctl.runs", on="CTL")
    estate.variable("FIXED", query="select 'SOUTH' from dual", on="CTL")
    estate.variable("NEXT_RUN", query="select #DW.RUN + #NEXT_RUN from dual", on="CTL")
    estate.variable("COLUMN", "NAME")
    estate.variable("NESTED", "STG.#DW.REGION")
    estate.variable("CIRCLE", "A#CIRCLE")
    estate.variable("TOLD")
    estate.variable("HOME", "DW", is_global=True)
    estate.sequence("KEYS")
    estate.sequence("RUN_NOS").set(LschemaName="CTL", SpcTab="RUNS", SpcCol="RUN_NO")
    estate.function("TIDY($(text))", {"ORACLE": "trim($(text)) -- no blanks", "MICROSOFT_SQL_SERVER": "'none'"})
    estate.function("SECOND_OF($(a)s, $(b)s)", "TIDY($(b))", is_global=True)
    estate.function("PICK $(a) OVER $(b) DONE", "$(a)").set(UfuncName="PICK")
    estate.function("LAST_RUN()", '(select max(run_no) from <%=odiRef.getObjectName("L", "RUNS", "CTL", "D")%>)')
    estate.function("NVL($(a), $(b))", "NVL($(a), 0)")
    estate.function("BROKEN($(a))", "upper($(a)")
    return estate


@pytest.fixture(scope="session")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    return stage([str(_estate().write(folder / "export.xml"))], folder / "cache")


@pytest.fixture(scope="session")
def catalog(staged):
    return Catalog(staged.repository, Config())


@pytest.fixture(scope="session")
def tracer(staged, catalog):
    scripts = [Script(label, kind_by_name(label), text) for label, text in SCRIPTS.items()]
    config = Config(variables={"TOLD": ("NORTH", "SOUTH")})
    return pickle.loads(pickle.dumps(CommandTracer(staged.repository, catalog, config, scripts)))
