import pytest

from odigraph.assessment.portability import Code
from odigraph_loaders.sql.portability import translate


def only(sql, technology="ORACLE", **options):
    [translation] = translate(Code(sql, technology, **options))
    return translation


@pytest.mark.parametrize(
    ("sql", "draft"),
    [
        ("select nvl(a, 0), sysdate from dual", "SELECT COALESCE(a, 0), CURRENT_TIMESTAMP()"),
        ("select a from t minus select a from u", "SELECT a FROM t EXCEPT SELECT a FROM u"),
        ("select to_char(d, 'YYYY-MM-DD') from t", "SELECT DATE_FORMAT(d, 'yyyy-MM-dd') FROM t"),
        ("select trunc(d, 'DD') from t", "SELECT DATE_TRUNC('DAY', d) FROM t"),
        ("select /*+ parallel */ a from C$_0T", "SELECT a FROM `C$_0T`"),
        ("delete t where a = #SALES.DAY and b = '#SALES.SHOP'", "DELETE FROM t WHERE a = :DAY AND b = :SHOP"),
        (
            "merge into t using s on (t.a = s.a) when not matched then insert (a) values (s.a)",
            "MERGE INTO t USING s ON (t.a = s.a) WHEN NOT MATCHED THEN INSERT (a) VALUES (s.a)",
        ),
        ("update t set a = 1", "UPDATE t SET a = 1"),
        ("drop table t cascade constraints", "DROP TABLE t"),
        ("create table t (a number(10, 2), b varchar2(5 char))", "CREATE TABLE t (a DECIMAL(10, 2), b VARCHAR(5))"),
        ("select 'rownum (+)' from t -- connect by", "SELECT 'rownum (+)' FROM t"),
    ],
)
def test_drafts(sql, draft):
    assert only(sql).draft == draft


@pytest.mark.parametrize(
    ("sql", "obstacle"),
    [
        ("select a from t where rownum < 5", "ROWNUM"),
        ("select a from t, u where t.a = u.a (+)", "(+)"),
        ("select a from t connect by prior a = b", "CONNECT BY"),
        ("select s.nextval from dual", "Sequence"),
        ("select #SALES.ID_NEXTVAL from dual", "Sequence"),
        ("select a from t@far", "Database link"),
        ("select sysdate - 1 from t", "Date arithmetic"),
        ("select to_date(a, 'YYYYMMDD') + 1 from t", "Date arithmetic"),
        ("select trunc(d) from t", "TRUNC"),
        ("select to_char(d) from t", "no format"),
        ("select to_char(n, '999D99') from t", "format model"),
        ("select to_char(d, 'IW') from t", "format model"),
        ("select instr(a, 'x', -1) from t", "backwards"),
        ("select user from t", "USER"),
        ("select my_function(a) from t", "my_function"),
        ("select pkg.upper(a) from t", "upper"),
        ("select * from user_tables", "dictionary"),
        ("select * from T_#SALES.YEAR", "run time"),
        ("select * from #SALES.OWNER.T", "run time"),
        ("select 'day #SALES.DAY' from t", "run time"),
        ("create table t (d date)", "DATE"),
        ("create table t (n number)", "NUMBER"),
        ("update t set (a, b) = (select 1, 2 from s)", "list of columns"),
        ("merge into t using s on (t.a = s.a) when matched then update set t.b = s.b where s.c = 1", "WHERE"),
        ("insert all into a values (x) into b values (x) select x from t", "Multi-table"),
        ("with r (n) as (select 1 from t union all select n + 1 from r) select n from r", "RECURSIVE"),
        ("delete from (select a from t)", "inline view"),
        ("alter table t move compress", "cannot parse"),
        ("create cluster c (a number)", "cannot parse"),
        ("select from where", "cannot parse"),
    ],
)
def test_no_draft_is_claimed_for_what_would_only_pass_through(sql, obstacle):
    translation = only(sql)
    assert translation.draft is None
    assert obstacle in translation.obstacle


def test_a_date_keeps_its_time():
    assert only("to_date(a, 'YYYY-MM-DD HH24:MI')", is_expression=True).draft.startswith("TO_TIMESTAMP(a, ")


def test_an_expression_with_a_line_comment_has_no_draft():
    assert only("a -- net + b", is_expression=True).draft is None
    assert only("a || '--'", is_expression=True).draft == "a || '--'"


def test_constructs_have_the_lines_of_the_script():
    script = "truncate table t;\ninsert into t\nselect 'a\nb', nvl(a, 0),\n rank() over (order by a) from s;\ncommit;"
    first, second = translate(Code(script, "ORACLE"))
    assert (first.line, first.constructs) == (1, ())
    assert [(each.name, each.line, each.level) for each in second.constructs] == [
        ("NVL", 4, 2),
        ("Analytic function", 5, 3),
    ]


def test_a_block_is_followed_by_its_statements():
    block = "declare x number;\nbegin\n delete from t;\n insert into t values (x);\n execute immediate 'y';\nend;"
    whole, deletion, insertion = translate(Code(block, "ORACLE"))
    assert [(each.name, each.line) for each in whole.constructs] == [("PL/SQL", 1), ("EXECUTE IMMEDIATE", 5)]
    assert (whole.draft, deletion.draft, deletion.line, insertion.draft) == (None, "DELETE FROM t", 3, None)


def test_other_dialects_have_no_oracle_constructs():
    translation = only("select top 1 isnull(a, 0) as rownum from t", "MICROSOFT_SQL_SERVER")
    assert (translation.constructs, translation.draft) == ((), "SELECT COALESCE(a, 0) AS rownum FROM t LIMIT 1")
