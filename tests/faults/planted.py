"""Inputs with a password in every place that can hold one. Each password is CANARY and then the name of its place."""

import re
import zipfile
from datetime import datetime, timedelta

from odigraph_service.demo.estate import Estate, schedule, session

CANARY = "Zq7x"
LOAD = "insert into DW.SALES (ID) select ID from STG.ORDERS"

FILES = {
    "database/setup.sql": f"""connect dw/«connect»@DB
define pwd = «define»
create database link CRM connect to reader identified by "«link»" using 'crm';
insert into DW.LOGINS (ID, PASSWORD) values (1, '«row»');
create or replace package body DW.MAIL as
  c_password constant varchar2(30) := '«constant»';
  procedure SEND is
  begin
    utl_smtp.auth(link, 'etl', '«smtp»');
    execute immediate 'alter user etl identified by «dynamic»';
    {LOAD};
  end;
end;
/
this cannot be parsed identified by «unparsable»;
""",
    "bin/load.sh": f"""#!/bin/ksh
export DB_PASS='«export»'
P=«used»
sqlplus -s \\
  dw/$P <<EOF
{LOAD};
EOF
sqlldr dw/«sqlldr» control=orders.ctl
ftp -n files <<END
user etl «ftp»
END
startscen.sh NIGHT 001 GLOBAL DW.DB_PASSWORD=«startscen»
""",
    "bin/load.bat": 'set "ODI_PASS=two «batch»"\r\n'
    "net use Z: \\\\files\\in /user:etl «share»\r\nstartscen.cmd NIGHT 001\r\n",
    "bin/orders.ctl": "options (userid=dw/«control», skip=1)\nload data infile 'o.csv' into table STG.ORDERS (ID)\n",
    "crontab": "DB_PASSWORD=«cron»\n0 2 * * * startscen.sh NIGHT 001 GLOBAL -DW.DB_PASSWORD=«cronline»\n",
    "jobs.jil": "insert_job: NIGHT\ncommand: startloadplan.sh PLAN GLOBAL DW.DB_PASSWORD=«autosys»\n",
}
TASKS = {
    "ORACLE": f'create user etl identified by «user»;\n<% String pwd = "«tag»"; %>{LOAD}',
    "SUNOPSIS_API": 'OdiSqlUnload "-FILE=/out/a.csv" "-URL=jdbc:oracle:thin:dw/«unloadurl»@db.example:1521/DB" '
    '"-PASS=«unload»"\nselect ID from DW.SALES\n'
    "OdiSftpPut -HOST=files -USER=etl -PASSWORD=«sftp» -LOCAL_DIR=/out -LOCAL_FILE=a.csv\n"
    "OdiFileCopy -FILE=ftp://etl:«copy»@files/a.csv -TOFILE=/in/a.csv",
    "OPERATING_SYSTEM": "sqlplus dw/«os»@DB @unknown.sql; curl -u etl:«curl» https://example.com; load.sh",
    "JYTHON": f'p = "«jython»"\nc = DriverManager.getConnection(url, "dw", p)\nc.createStatement().execute("{LOAD}")',
    "GROOVY": f"def sql = Sql.newInstance(url, 'dw', '«groovy»', driver)\nsql.execute('{LOAD}')",
}


def plant(text):
    return re.sub(r"«(\w+)»", rf"{CANARY}\1", text)


def leaks(output):
    """The places whose passwords are in these bytes, in any letter case."""
    return {place.decode().lower() for place in re.findall(rf"(?i){CANARY}(\w{{0,12}})".encode(), output)}


def write_planted(folder, version):
    _estate(version).write(folder / "exports")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(plant(text).encode())
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("grants.sql", plant("grant connect to etl identified by «zipped»;"))
    return folder


def _estate(version):
    estate = Estate(version)
    _add_topology(estate)
    orders = estate.schema("STG").table("ORDERS", "ID", description=plant("From the shop. Password: «table»"))
    sales = estate.table("DW.SALES", "ID")
    sales.column("NOTE", plant("Fetched as crm/«column»@CRM"))
    estate.files("INBOX", plant("sftp://etl:«directory»@files/in")).table("RATES", "ID")

    secret = estate.variable("DB_PASSWORD", plant("«default»"))
    refreshed = estate.variable("FTP_PWD", query=plant("select '«refresh»' from dual"), on="DW")
    estate.variable("DB_LOGIN", plant("dw/«login»"))
    estate.variable("TARGET", plant("dw/«target»@DB"))
    estate.function("LOGIN()", plant("'dw/«function»@DB'"))

    procedure = estate.procedure("Everything", options={"DB_PASS": plant("«option»")})
    for technology, code in TASKS.items():
        procedure.task(plant(code), "DW", technology=technology)
    for use in ('dw/<%=odiRef.getOption("DB_PASS")%>@DB', "dw/#DW.DB_PASSWORD@DB", "#DW.DB_LOGIN", "#DW.TARGET"):
        procedure.task(f"unknown_tool {use}", technology="OPERATING_SYSTEM")
    procedure.task(LOAD, "DW", source=plant("select '«source»' as password from dual"), source_on="STG")

    bare = estate.procedure("Bare", options={"DB_PASS": plant("«bare»")})
    bare.task('unknown_tool <%=odiRef.getOption("DB_PASS")%> #DW.DB_PASSWORD', technology="OPERATING_SYSTEM")
    estate.scenario(bare)

    km = estate.km("IKM Own", {"LOADER_PWD": plant("«kmdefault»")}, plant("The password is «kmtext»"))
    km.task(plant("sqlldr dw/«kmcode» control=a.ctl"), technology="OPERATING_SYSTEM")
    if version == 12:
        mapping = estate.mapping("Copy")
        rows = mapping.filter(mapping.source(orders, "O"), plant("CHECK_LOGIN(password => '«filter»') = 1"))
        mapping.target(sales, rows, by_name=True)
        mapping.design(ikm=km, options={"LOADER_PWD": plant("«kmoption»")})
        estate.scenario(mapping)

    package = estate.package("Night", refreshed, plant("OdiStartScen -SCEN_NAME=X -DW.DB_PASSWORD=«step»"))
    package.assign(secret, plant("«assigned»"))
    package.evaluate(secret, "=", plant("«evaluated»"))
    package.os_command(plant("sshpass -p «osstep» scp a b:"), "Send")
    package.step(procedure, options={"DB_PASS": plant("«stepoption»")})
    scenario = estate.scenario(package)
    schedule(scenario).add("VarPlanAgent", VarName="DW.DB_PASSWORD", VarValue=plant("«schedule»"))
    if version > 10:
        plan = estate.load_plan("PLAN")
        plan.root.run(scenario).assign(secret, plant("«plan»"))
        plan.root.case(secret).when("=", plant("«when»"), scenario)

    dynamic = estate.scenario("DYNAMIC").task("#DW.STATEMENT", "DW")
    logged = plant(f"{LOAD} where CHECK_LOGIN('dw', '«log»') = 1")
    session(dynamic, datetime.now() - timedelta(days=1), executed=[logged])
    return estate


def _add_topology(estate):
    server = estate.server("DB", url=plant("jdbc:oracle:thin:dw/«url»@db.example:1521/DB"), user="DW")
    server.set(Pass=plant("«field»"), EncKey=plant("«key»"), JndiCredential=plant("«jndi»"))
    estate.server("ERP", "MICROSOFT_SQL_SERVER", url=plant("jdbc:sqlserver://erp.example;password=«property»;user=sa"))
    estate.server("OLD", user=plant("old/«username»@OLD"))
    estate.server("OLDER", user=plant("old/«barename»"))
