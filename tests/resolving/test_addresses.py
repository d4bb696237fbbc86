import pytest

from odigraph_loaders.resolving.addresses import Address, jdbc_address
from odigraph_loaders.resolving.places import file_table

DWH = Address("oracle://db.example.com:1521/dwh")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("jdbc:oracle:thin:@//db.example.com:1521/DWH", DWH),
        ("jdbc:oracle:thin:@DB.example.com:1521:dwh", DWH),
        (" jdbc:oracle:thin:scott/REDACTED@db.example.com/dwh ", DWH),
        ("jdbc:oracle:thin:@tcps://db.example.com:1521/dwh?wallet_location=/w", DWH),
        ("jdbc:oracle:thin:@db.example.com:1521/dwh:POOLED", DWH),
        (
            "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=z.example.com)(PORT=1521))\n"
            "(ADDRESS=(HOST = db.example.com)(PORT = 1521))(CONNECT_DATA=(SERVICE_NAME=DWH)))",
            DWH,
        ),
        ("jdbc:weblogic:oracle://db.example.com:1521;ServiceName=dwh", DWH),
        ("jdbc:oracle:oci:@PROD_HIGH?TNS_ADMIN=/wallet", Address("oracle://prod_high")),
        ("jdbc:oracle:thin:@ldap://dir:389/sales,cn=OracleContext", Address("oracle://sales")),
        ("jdbc:oracle:thin:@<host>:<port>:<sid>", None),
        ("jdbc:sqlserver://Erp;databaseName=Billing", Address("mssql://erp:1433", "Billing")),
        ("jdbc:sqlserver://erp\\ONE;database=Billing", Address("mssql://erp\\one", "Billing")),
        ("jdbc:sqlserver://erp;instanceName=ONE", Address("mssql://erp\\one")),
        ("jdbc:jtds:sqlserver://erp:1433/Billing", Address("mssql://erp:1433", "Billing")),
        ("jdbc:weblogic:sqlserver://erp:1433;DatabaseName=Billing", Address("mssql://erp:1433", "Billing")),
        ("jdbc:postgresql://pg/shop?currentSchema=sales", Address("postgres://pg:5432", "shop", "sales")),
        ("jdbc:mysql://my:3307/shop?useSSL=false", Address("mysql://my:3307", schema="shop")),
        ("jdbc:hive2://lake:10000/raw;transportMode=http", Address("hive://lake:10000", schema="raw")),
        ("jdbc:teradata://td/DATABASE=edw,TMODE=ANSI", Address("teradata://td:1025", schema="edw")),
        ("jdbc:db2://main:50000/SAMPLE", Address("db2://main:50000/sample")),
        ("jdbc:hsqldb:hsql://localhost:20001", Address("hsqldb://localhost:20001")),
        ("jdbc:hsqldb:.", None),
        ("jdbc:snps:xml?f=/a.xml", None),
    ],
)
def test_a_url_names_its_database(url, expected):
    assert jdbc_address(url) == expected


@pytest.mark.parametrize(
    ("path", "directory", "expected"),
    [
        ("a.csv", "/data/in/", ("/data/in", "a.csv")),
        ("/data//in/./a.csv", "/elsewhere", ("/data/in", "a.csv")),
        ("day\\a.csv", "C:\\in", ("C:/in/day", "a.csv")),
        ("a.csv", "hdfs://lake/raw", ("hdfs://lake/raw", "a.csv")),
        ("a.csv", "", ("", "a.csv")),
    ],
)
def test_one_file_has_one_name(path, directory, expected):
    assert file_table(path, directory)[1:3] == expected
