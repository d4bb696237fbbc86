"""Each secret is written «like this» in its case. It must go, and all else must stay."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odigraph.withheld import MASK
from odigraph_loaders.redaction import is_secret_name, redact

SECRETS = [
    "jdbc:oracle:thin:scott/«tiger»@db.example.com:1521/DW",
    'jdbc:oracle:thin:scott/"«ti@ger»"@//db:1521/DW',
    "jdbc:oracle:thin:scott/«t1g#er»@(DESCRIPTION=(ADDRESS=(HOST=db)))",
    "jdbc:sqlserver://db:1433;user=sa;password=«s3cr!t»;databaseName=DW",
    "jdbc:sqlserver://db;password=«{a;b}»;databaseName=DW",
    "jdbc:postgresql://db/dw?user=etl&password=«tiger»&ssl=true",
    "jdbc:teradata://db/USER=etl,PASSWORD=«tiger»,DATABASE=DW",
    "jdbc:db2://db:50000/DW:user=etl;password=«tiger»;",
    "jdbc:snps:xml?f=a.xml&dp_password=«tiger»&s=A",
    "jdbc:hive2://h:10000/d;ssl=true;trustStorePassword=«tiger»",
    "jdbc:hive2://h:10000;User=default;Password=«default»;ssl=true",
    "sftp://etl:«p@ss:1»@files.example.com/in",
    "Driver={SQL Server};Uid=sa;Pwd=«tiger»;Database=DW",
    "CREATE DATABASE LINK l CONNECT TO scott IDENTIFIED BY «tiger» USING 'DW'",
    'create user a identified\n  by "«two words»";',
    "ALTER USER a IDENTIFIED BY «new1» REPLACE «old1»;",
    "ALTER USER a IDENTIFIED BY VALUES '«S:0A1B;T:22»'",
    "EXECUTE IMMEDIATE 'alter user a identified by «tiger»';",
    "EXECUTE IMMEDIATE 'create role r with password ''«tiger»''';",
    "CREATE ROLE r WITH LOGIN PASSWORD '«tiger»'",
    "CREATE LOGIN r WITH PASSWORD = N'«tiger»'",
    "UPDATE users SET password = '«tiger»' WHERE id = 1",
    "DECLARE v_pwd CONSTANT VARCHAR2(30) := '«it''s»'; BEGIN NULL; END;",
    "dbms_credential.create_credential(credential_name => 'C', username => 'u', password => '«tiger»');",
    "utl_http.set_authentication(req, 'etl', '«tiger»');",
    'OdiSqlUnload "-FILE=/out/a.csv" "-USER=scott" "-PASS=«two words»" "-FIELD_SEP=;"\nselect a from t',
    "OdiStartLoadPlan -LOAD_PLAN_NAME=LP -ODI_USER=SUPERVISOR -ODI_PASS=«fDyXwp0=» -SYNC=1",
    'OdiFtpGet -HOST=h -PASSWORD="«a b»" -REMOTE_DIR=/in',
    'OdiStartScen -SCEN_NAME=A "-SALES.DB_PASSWORD=«tiger»" -SALES.DAY=1',
    "startscen.sh LOAD 001 PROD SALES.FTP_PWD=«tiger»",
    "sqlplus -s scott/«tiger»@DW @load.sql",
    "sqlplus -S -L scott/«tiger» @load.sql",
    'os.system("sqlldr userid=scott/«tiger» control=a.ctl")',
    "expdp system/«tiger» schemas=HR",
    "connect scott/«tiger»\nselect 1 from dual;",
    "export DB_PASS=«tiger»\nrun",
    "rem update the tables\nset DB_PASSWORD=«tiger»\r\ncall run.bat",
    "PGPASSWORD=«tiger» psql -h db",
    "ORA_PWD='«two words»'",
    '$password = "«tiger»"',
    'sql = "select a from t"\npassword = "«TIGER»"',
    'db.connect(host="h", user="u", password="«tiger»")',
    'String dbPass = "«tiger»";',
    'props.put("password", "«tiger»")',
    'props["password"] = "«tiger»"',
    '{"user": "a", "api_key": "«abc123»"}',
    "PASS=«tiger»; run",
    "db.password=«tiger»",
    "-- password: «tiger»",
    'DriverManager.getConnection("jdbc:oracle:thin:@h:1521:X", "scott", "«tiger»")',
    'DriverManager.getConnection("<%=odiRef.getInfo("SRC_JAVA_URL")%>", user(1, 2),\n  \'«tiger»\')',
    'zxJDBC.connect(url, "scott", "«tiger»", "oracle.jdbc.OracleDriver")',
    "Sql.newInstance(url, 'scott', '«tiger»', driver)",
    "cx_Oracle.connect('scott', '«tiger»', dsn)",
    "ftp.login('etl', '«tiger»')",
    'source.setPassword("«tiger»")',
    "mysql -u etl -p«tiger» dw",
    "sqlcmd -S db -U sa -P «tiger» -i a.sql",
    "sshpass -p '«tiger»' scp a b:",
    "sqoop import --username etl --password «tiger» --table T",
    "curl -u etl:«tiger» -H 'Authorization: Bearer «abc.def»' https://example.com",
    ".LOGON td/etl,«tiger»;",
    "ftp -n files <<END\nuser etl «tiger»\nget a\nEND",
    "<login><password>«tiger»</password></login>",
    '<option name="FTP_PASSWORD" value="«tiger»"/>',
    "sqlplus -s scott@DW/«tiger» @a.sql",
    'sqlplus -M "HTML ON" scott/«tiger» @a.sql',
    "sqlplus -s \\\n  scott/«tiger» @a.sql",
    "sql -S scott/«ti,ger» @a.sql",
    "sqlplus -s <<EOF\nscott/«tiger»\nselect 1 from dual;\nEOF",
    "P=«tiger»\nT=SALES\nsqlplus scott/${P}@DW @load.sql $T",
    "define p = «tiger»\nconnect scott/&P",
    'CONNECT_STRING="scott/«tiger»"',
    "export ORA_USER=scott/«tiger»",
    "setenv DB_PASS «tiger»",
    'set "DB_PASSWORD=«two words»"',
    ':setvar Password "«tiger»"',
    "DB_PASS=$(echo «dGlnZXI=» | base64 -d)",
    'echo "«tiger»" | sudo -S ls',
    "PASS_SOURCE=«a1» DBPW=«b2» SENHA=«c3» MOT_DE_PASSE=«d4» KENNWORT=«e5» CONTRASENA=«f6»",
    'CREATE USER a IDENTIFIED BY"«tiger»"',
    "CREATE USER a IDENTIFIED BY /* for now */ «tiger»",
    "CREATE USER a FROM dbc AS PERM=0, PASSWORD=«tiger»;",
    "EXEC sp_addlinkedsrvlogin 'S', 'false', NULL, 'sa', '«tiger»'",
    "SELECT * FROM OPENROWSET('SQLOLEDB','h';'sa';'«tiger»','select 1')",
    "v_pwd varchar2(30) := q'[«it's»]';",
    "v_pwd users.pwd%type := '«tiger»';",
    "l_password raw(32) := utl_raw.cast_to_raw('«tiger»');",
    "DECLARE @pwd varchar(30) = '«tiger»'",
    "procedure p(p_pwd in varchar2 default '«tiger»')",
    "utl_http.set_wallet('file:/w', '«a1»'); utl_smtp.auth(c, 'me', '«b2»');",
    "insert into settings (id, name, value) values (1, 'FTP_PASSWORD', '«tiger»')",
    "insert into logins (name, password, note) values (f('a', 1), '«a1»', 'x'), ('b', '«b2»', 'y'); select 'z', 'w'",
    "update settings set value = '«tiger»' where name = 'FTP_PASSWORD'",
    "select '«a1»' as password, 'etl' login, '«b2»' ftp_pwd from dual",
    "0 2 * * * /opt/run.sh -u scott -p «tiger»",
    "unzip -P «tiger» a.zip",
    "7z a -p«tiger» a.7z a",
    "openssl enc -d -aes256 -k «tiger» -in a",
    "net use Z: \\\\h\\s /user:etl «tiger»",
    "net use \\\\h\\s «tiger» /user:etl",
    "smbclient //h/s -U etl%«tiger»",
    "essmsh load.mxl admin «tiger»",
    "login 'admin' '«tiger»' on 'host';",
    "epmautomate login admin «tiger» https://example.com",
    "sqlcmd -S h \\\n -U a -P «tiger»",
    "machine h login etl password «tiger»",
    "ftp -n h <<E\nUSER etl «tiger»\nE",
    "echo user etl «tiger»> ftp.txt",
    'expect "password:"\nsend "«tiger»\\r"',
    "jdbc:oracle:thin:scott/«ti/ger»@h:1521:X",
    "jdbc:sqlserver://h;password=«two words»;user=sa",
    'String pwd = new String("«tiger»");',
    'u = "scott"\np = "«tiger»"\nc = DriverManager.getConnection(url, u, p)',
    'pwd = os.environ.get("DB_PWD", "«tiger»")',
    'requests.get(url, auth=("etl", "«tiger»"))',
    'cx_Oracle.connect("scott/«tiger»")',
    'base64.b64encode("admin:«tiger»")',
    "-- the password is «tiger»",
    "Login: scott, pwd: «tiger»",
    "Password:«tiger»",
    '<wsse:Password Type="text">«tiger»</wsse:Password>',
    "<password><![CDATA[«tiger»]]></password>",
    "<property><name>db.password</name><value>«tiger»</value></property>",
    "git clone https://«abc123»@git.example.com/a",
    "mongodb://etl:«12/tiger»@db/shop",
    'user, pwd = "scott", "«tiger»"',
    'transport.connect("mail", "etl", "«tiger»")',
    'transport.connect("mail", 587, "etl", "«tiger»")',
    "-- PASSWORD = «a.b»",
    "PASSWORD='«$(tiger»'",
    "PASSWORD='«%t1ger%»'",
    f"pat «dapi{'0f' * 16}»",
    'CMDLINE="sqlplus &quot;scott/«tiger»@DW&quot;"',
]

NO_SECRETS = [
    "SELECT CASE WHEN result = 'PASS' THEN 'SALES' END FROM checks",
    "UPDATE checks SET target = 'SALES' WHERE result = 'PASS'",
    "INSERT INTO checks VALUES (1, 'PASS', 'SALES')",
    "UPDATE t SET\nlast_login=seconds/factor,\nper_user=total/n",
    "SELECT\n  user from dual -- for ftp",
    "SELECT\n  user || suffix\nFROM ftp_log",
    "INSERT INTO logins (name, password) VALUES ('a', hashed)",
    "SELECT password::text FROM t WHERE password is null",
    "LOGIN=$DB_USER/$DB_PASS",
    "CONN=conf/db.ini",
    "mkdir -p /in; sudo -u odi mkdir -p /out; psql -U etl -p 5432 dw",
    "net use Z: /delete",
    "sqlplus scott@db.example.com/DW",
    "UPDATE users u SET password = s.password",
    "UPDATE users\nSET password=new_value,\n    pwd=other -- why\n  , pass = 3\nWHERE secret=x AND token = y",
    "UPDATE users SET a = 1, -- the hash\n  password=hashed",
    'UPDATE <%=odiRef.getObjectName("L", "USERS", "D")%> u\nset password=hashed',
    "MERGE INTO t USING s ON (t.pwd=s.pwd) WHEN MATCHED THEN UPDATE SET t.password=s.password",
    'UPDATE t SET "PASSWORD" = "NEW_ONE", pwd = "OTHER" WHERE "T"."PWD" = "S"."PWD"',
    "EXECUTE IMMEDIATE 'update t set password=hashed where pwd = ''' || v || ''' and a = 1';",
    "v_password := rec.password; p(password => v_password);",
    "SELECT password \"Secret\", pwd, 'x' FROM t",
    "SELECT DECODE(kind, 'PASSWORD', 'P', 'O') FROM t",
    "USERS.PASSWORD = STAGE.PASSWORD",
    "USERS.PASSWORD=STAGE.PWD AND EXAM.PASS = 10",
    "EXAM.PASS = 10",
    "SELECT @pwd = password FROM users; SET @pass=@pwd",
    "if not password: cursor.execute(query)",
    "CASE WHEN passed = 'YES' AND customer_key = 'A' AND pass = 'Y' THEN 1 END",
    "@{R0}/@{R1}",
    "SELECT a/rate@remote(b), c/d FROM t@remote",
    "SELECT exp / 2 FROM t CONNECT BY PRIOR a = b",
    "EXECUTE IMMEDIATE 'alter user a identified by ' || v_new || ' account unlock';",
    "EXECUTE IMMEDIATE 'alter user a identified by \"' || v_new || '\"';",
    'CREATE USER a IDENTIFIED BY <%=odiRef.getOption("PASSWORD")%>',
    'OdiSqlUnload "-PASS=<%=odiRef.getInfo("SRC_ENCODED_PASS")%>" -ODI_PASS=#SALES.PWD -FILE=a',
    "OdiSqlUnload -PASS= -FILE=a",
    "sqlplus $DB_USER/$DB_PASS@$DB @load.sql",
    "sqlplus /nolog @/scripts/load.sql",
    'pwd = odiRef.getOption("PASSWORD")',
    'DriverManager.getConnection(url, user, odiRef.getOption("PWD"))',
    "U=hr\nsqlplus $U/$U@DW",
    "OdiSftpGet -PASSWORD=#P_DB1_PWD -REMOTE_DIR=sftp://etl@files/in",
    "PASSWORD_FILE=/etc/odi/secret",
    "cd $PWD/in && HERE=$(pwd)",
    "v_pass := 'insert into a select * from b';",
    "jdbc:oracle:thin:@db.example.com:1521/DW",
    "https://example.com:8443/a?mail=a@example.com",
]


@pytest.mark.parametrize("case", SECRETS)
def test_the_secret_goes_and_the_rest_stays(case):
    assert redact(re.sub("[«»]", "", case)) == re.sub("«.*?»", MASK, case)


@pytest.mark.parametrize("text", NO_SECRETS)
def test_text_without_a_secret_is_unchanged(text):
    assert redact(text) == text


def test_a_number_stays_a_number():
    assert redact("CARD.PASSCODE = 1234") == "CARD.PASSCODE = 0"


def test_a_private_key_goes_and_its_lines_stay():
    redacted = redact("-----BEGIN RSA PRIVATE KEY-----\nAAAA\nBBBB\n-----END RSA PRIVATE KEY-----\nselect 1")
    assert "AAAA" not in redacted
    assert redacted.split("\n")[4] == "select 1"


@pytest.mark.parametrize("name", ["DB_PASSWORD", "ftpPwd", "SALES.API_KEY", "V_PASS", "DBPASS", "PW", "AUTH_TOKEN"])
def test_secret_names(name):
    assert is_secret_name(name)


@pytest.mark.parametrize("name", ["PASSENGERS", "BYPASS", "CUSTOMER_KEY", "PASSWORD_TABLE", "PASS_NO", "SECRETS.DAY"])
def test_other_names(name):
    assert not is_secret_name(name)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*SECRETS, *NO_SECRETS, "'", '"', "password=", "(", "<%"]), max_size=5),
    st.sampled_from("\n "),
)
def test_line_numbers_are_kept(pieces, separator):
    text = separator.join(pieces)
    assert redact(text).count("\n") == text.count("\n")
