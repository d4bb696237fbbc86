"""Where passwords stand in URLs, connect strings, DDL, markup and the options of common programs."""

import re
from typing import NamedTuple

from odigraph.sql_spelling import LINE_COMMENT
from odigraph_loaders.redaction.values import TAG

_USER = rf"""(?:{TAG}|[\w$#%{{}}.\[\]-]|\\?"[\w$#]+\\?"){{1,130}}+"""
_NOT_JOINED = r"""(?![ \t]*['"]?[ \t]*(?:\|\||\+[ \t\w]))"""
_QUOTED = rf"""(?P<quote>\\?"|''?){_NOT_JOINED}(?P<quoted>(?:{TAG}|(?!(?P=quote))[^\n]){{1,400}}+)(?P=quote)"""
_VALUE = rf"""(?:{_QUOTED}|(?P<bare>(?:{TAG}|[^\s;'"])++))"""
_BEFORE_A_PIPE = rf"""(?:{_QUOTED}|(?P<bare>(?:{TAG}|[^\s;'"|>]){{1,400}}+))"""
_LOGIN = rf"""\\?["']?{_USER}(?:@\w+)?/(?:{_QUOTED}|(?P<bare>(?:{TAG}|[^\s;,@'"]|,(?!\s|\w+=))++))"""
_BLANK = r"(?:[ \t]|\\\r?\n)++"
_SAME_COMMAND = r"(?:\\\r?\n|[^\n]){0,400}?"
_COMMENTS = rf"(?:\s|{LINE_COMMENT}\n|/\*[^*]{{0,400}}\*/)*+"
_NO_SQL = r"(?!(?:as|from|into|then|else|and|or|in|is|like|end)\b)"
_RANDOM_WORD = r"(?-i:(?=[\w-]*?[a-z]\d++[a-zA-Z])(?=[\w-]*?[a-zA-Z]\d++[a-zA-Z]++\d)[\w-]{20,400}+)"
"""Letters and digits in no order that a person would choose: a token, unlike daily_orders_2024_v2."""
_DATABASE_SCHEMES = "oracle|postgres|mysql|mssql|mongodb|redis|amqp|neo4j|bolt"
_ORACLE_TOOLS = "sqlplus|sqlldr|expdp|impdp|rman|exp|imp|sqlcl"
_ORACLE_OPTIONS = rf"""(?:{_BLANK}(?:-\w+|target|"[\w =]+")){{0,9}}{_BLANK}"""


class SecretPattern(NamedTuple):
    words: tuple[str, ...]
    """The pattern cannot match a text that has none of these."""
    pattern: re.Pattern[str]
    """The password is its group `quoted` or `bare`. A group `name` must be the name of a secret."""


def _place(words: str, pattern: str) -> SecretPattern:
    return SecretPattern(tuple(words.split("|")), re.compile(pattern, re.IGNORECASE | re.MULTILINE))


def _option(programs: str, option: str) -> SecretPattern:
    return _place(programs, rf"\b(?:{programs})\b{_SAME_COMMAND}(?<=\s)(?-i:{option})[ \t]*{_VALUE}")


_SQL = (
    _place(
        "identified",
        r"\bidentified\s+by\s+[^\s,;]++\s*+,\s*+(?P<bare>[^\s,;')]++(?:[ ]?,[ ]?[^\s,;')]++)*+)(?=\s*+(?:;|$))",
    ),
    _place("identified", rf"\bidentified\s+(?:with\s+\w+\s+)?by\b{_COMMENTS}(?:(?:values|password)\s+(?='))?{_VALUE}"),
    _place("identified", rf"\bidentified\s+by\s+\S+\s+replace\s+{_VALUE}"),
    _place("password", rf"\b(?:create|modify)\s+user\b[^;]{{0,400}}?\bpassword\s*=\s*(?!n'){_VALUE}"),
    _place("identified", r"""\bidentified\s+by\s+"?'\s*+\|\|\s*+'(?P<bare>[^'\s]++)'"""),
    _place("secret|password", rf"\b(?:with\s+secret|encryption_password)\s+{_QUOTED}"),
    _place("sp_add", rf"\bsp_add(?:login\s+[^,;]{{1,200}},|linkedsrvlogin\s+(?:[^,;]{{1,200}},){{4}})\s*n?{_QUOTED}"),
    _place("sp_password", rf"\bsp_password\s+[^,;]{{1,200}},\s*n?{_QUOTED}"),
    _place("sp_password", rf"\bsp_password\s+n?{_QUOTED}"),
    _place("openrowset", rf"\bopenrowset\s*\([^;()]{{1,200}}'\s*;\s*'[^']{{0,130}}'\s*;\s*{_QUOTED}"),
    _place(".logon", rf"\.logon[ \t]+[^\s,]+,[ \t]*{_VALUE}"),
    _place("connect", rf"\bconnect\s+to\s+\S+\s+user\s+\S+\s+using\s+{_VALUE}"),
    _place("login", rf"^[ \t]*login[ \t]+\S+[ \t]+{_VALUE}(?=[ \t]+on[ \t]+\S+[ \t]*;)"),  # Essbase's MaxL
)
_ADDRESSES = (
    _place("://", rf"""://[^\s/:@'"]{{0,130}}:(?!\d+[/;?])(?P<bare>(?:{TAG}|[^\s'"]){{1,200}})@(?=[\w\[$%<#])"""),
    _place("://", rf"""\b(?:{_DATABASE_SCHEMES})[\w+]{{0,20}}://\w{{1,130}}:(?P<bare>\d++/[^\s'"@?;]{{1,200}}+)@"""),
    _place("://", r"""\bhttps?://(?P<bare>[^\s/:@?'"]{1,400}+)(?::x-oauth-basic|:)?@"""),
    _place(
        "://",
        r"(?:objectstorage[\w.-]{1,100}+/p|hooks\.slack\.com/services)/(?P<bare>[\w/=+-]{1,200}?)(?=/n/|[^\w/=+-]|$)",
    ),
    # Whoever has a webhook's address can post to it, as with https://acme.webhook.office.com/webhookb2/ID@ID/TOKEN.
    _place("hook", r"""\bhttps?://[^\s'"?]{0,200}?hooks?(?:b2)?\b[\w.:-]{0,100}+/(?P<bare>[\w/@=+~%.:-]{1,400}+)"""),
    _place("://", r"""\bhttps?://[\w.:-]{1,200}+/bot(?P<bare>\d++:[\w-]++)"""),
    _place("://", rf"""\bhttps?://[^\s'"?]{{1,300}}?/(?P<bare>{_RANDOM_WORD})(?![\w.-])"""),
    # user/password@database. In SQL, a/f@link(x) divides by a remote function.
    _place(
        "@",
        rf"""(?:(?<![^\s=:'"(,])|(?<=&quot;))(?!\d+/){_USER}/"""
        rf"""(?:{_QUOTED}|(?!/)(?P<bare>(?:{TAG}|[^\s'"/@])(?:{TAG}|[^\s'"/]){{0,130}}))@(?![\w.$#]+\s?\(|\{{R\d|>)""",
    ),
    _place("scp", r"""["']\w{1,130}+:(?!//)(?P<bare>[^\s'"@]{1,200}+)@[\w.-]{1,200}+:"""),  # user:password@host:path
    _place(
        "ftp|scp",
        rf"""\b(?:s?ftp|p?scp)\b{_SAME_COMMAND}(?<=\s)[\w.-]{{2,130}}+:(?![/\\~])(?P<bare>[^\s'"@]{{1,200}}+)@\w""",
    ),
    _place("jdbc:", r"""\bjdbc:oracle:\w+:\w+/(?P<bare>[^\s'"/@]{0,130}/[^\s'"@]{0,130})@"""),
    _place("jdbc:", r""";(?:password|pwd)=(?P<bare>[^\s;='"{]{1,130}(?: [^\s;='"]{1,130}){1,5});\w+="""),
    _place(_ORACLE_TOOLS, rf"""\b(?:{_ORACLE_TOOLS})(?:\.exe)?"?{_ORACLE_OPTIONS}{_LOGIN}"""),
    _place("sql -", rf"\bsql(?= -[sl]\b){_ORACLE_OPTIONS}{_LOGIN}"),
    _place("sqlplus", rf"\bsqlplus\b[^\n]{{0,200}}<<[^\n]{{1,200}}\n[ \t]*{_LOGIN}"),
    _place("userid", rf"\buserid[ \t]*=[ \t]*{_LOGIN}"),
    _place("conn |conn\t|connect |connect\t", rf"""(?:^|["'])[ \t]*+conn(?:ect)?[ \t]+{_LOGIN}"""),
    _place("connect(", rf"""\bconnect\((?=["']){_LOGIN}"""),
)
_PROGRAMS = (
    _place("mysql", rf"\bmysql\w*\b{_SAME_COMMAND}\s(?-i:-p){_VALUE}"),
    _option("sshpass|beeline|7z|7za", "-p"),
    _option("sqlcmd|bcp|isql|osql|zip|unzip", "-P"),
    _option("openssl", "-k "),
    _option("vsql", "-w"),
    _place(" -u", rf"\s-u(?:ser)?[ \t]+(?!-)\S{{1,130}}{_BLANK}-p[ \t]+(?!-|\d{{1,5}}\s){_VALUE}"),
    _place(
        "curl|lftp|smbclient",
        rf"""\b(?:curl|lftp|smbclient)\b{_SAME_COMMAND}\s(?:-u|--user)[ \t]*["']?%?[^\s:,%]{{1,130}}%?[:,%]{_VALUE}""",
    ),
    _place("net use", rf"\bnet use(?:[ \t]+(?:[a-z*]:?|/\S+|\\\\\S+|\"\\\\[^\"\n]+\")(?=\s))++[ \t]+(?![/>]){_VALUE}"),
    _place("essmsh", rf"\bessmsh(?:\.\w+)?[ \t]+(?:-l|[^\s-]\S*)[ \t]+(?!-)\S+[ \t]+{_BEFORE_A_PIPE}"),
    _place("epmautomate", rf"\bepmautomate(?:\.\w+)?[ \t]+login[ \t]+\S+[ \t]+{_VALUE}"),
    _place("encode.", rf"\bencode\.(?:sh|cmd|bat)[ \t]+(?:-\S+[ \t]+)*{_VALUE}"),
    _place("securestring", rf"\bConvertTo-SecureString[ \t]+(?:-String[ \t]+)?{_QUOTED}"),
    _place("setenv|setx|:setvar|\\set", rf"(?:\bsetenv|\bsetx|:setvar|\\set)[ \t]+(?P<name>\w+)[ \t]+{_VALUE}"),
)
_TYPED_IN = (
    _place(
        "ftp",
        rf"^[ \t]*(?:echo[ \t]+)?(?:user[ \t]+{_NO_SQL}{_USER}(?:@\S+)?|quote[ \t]+pass)[ \t]+{_BEFORE_A_PIPE}"
        r"(?<![,)])(?=[ \t\r]*(?:$|>))",
    ),
    _place("machine", rf"\bmachine\s+\S+\s+login\s+\S+\s+password\s+{_VALUE}"),
    _place("pgpass", r"^[ \t]*+[\w.*-]++:(?:\d++|\*):[\w*-]++:[\w*-]++:(?P<bare>\S++)"),
    _place("expect", r"""assword[^\n]{0,40}\s*send[ \t]+(?:--[ \t]+)?"(?P<bare>[^"\n]{1,200}?)(?:\\[rn])?\""""),
    _place("sendline", rf"assword[^\n]{{0,40}}+\s*+\w++\.sendline\({_QUOTED}"),
    _place(
        "echo",
        rf"\becho[ \t]+(?:-n[ \t]+)?{_BEFORE_A_PIPE}"
        r"(?=[ \t]*\|[ \t]*(?:base64[ \t]+--?d|openssl\b|gpg\b|kinit\b|sudo[ \t]+(?-i:-S)))",
    ),
)
_CODE_AND_PROSE = (
    _place("bearer|authorization", rf"""(?:\bauthorization\W{{1,6}}(?:basic|bearer|token)|["']bearer)[ \t]+{_VALUE}"""),
    _place("auth|cred", rf"\b(?:auth|creds|credentials)[ ]?=[ ]?\([^,()\n]{{1,130}},\s*{_QUOTED}"),
    _place("auth|proxy", r"""(?:\bauth\w{0,20}[ ]?=[ ]?|proxy\()["'][\w.@-]++:(?!//|\d+["'])(?P<bare>[^"'@\s]++)"""),
    _place("tochararray", r'"(?P<bare>[^"\s]{1,200}+)"\.toCharArray\('),
    _place(".put(", rf"\.put\((?P<name>[\w.]++),\s*+{_QUOTED}"),
    _place("encode", r"""encode\w{0,10}\((?:[\w.]{1,40}+\()?b?["'][\w.@-]++:(?!//)(?P<bare>[^"'\n]++)"""),
    _place("getenv|environ|getproperty", rf"""\bget(?:env|property)?\(["'](?P<name>[\w.]+)["'],\s*{_QUOTED}"""),
    # The tokens of GitHub, Databricks and Slack, and JSON Web Tokens.
    _place(
        "ghp_|dapi|xox|eyj",
        r"(?<![\w-])(?P<bare>(?-i:ghp_\w{30}|dapi[\da-f]{32}|xox[bp]-\d|eyJ[\w-]{10,}+\.eyJ)[\w.-]*+)",
    ),
    _place("private", r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<bare>(?:[^-]|-(?!----))*+)"),
    _place("password", rf"(?:\bthe password is[ \t]+(?!null\b|not\b)|\bpassword:(?=\w)){_VALUE}"),
)
_MARKUP = (
    _place("</", r"<(?P<name>[\w:.-]{2,60})(?: [^<>]{0,200})?>(?:<!\[CDATA\[)?(?P<bare>[^<]{1,400}?)(?:\]\]>)?</"),
    _place("<value>", r"<name>(?P<name>[^<]{2,100})</name>\s*<value>(?P<bare>[^<]{1,400})</"),
    _place("value=", r"""\b(?:name|key)="(?P<name>[^"]{2,100})"[^<>]{0,200}?\svalue="(?P<bare>[^"]*)"""),
    _place("name=", r"""\bname="(?P<name>[^"]{2,100})"[^<>]{0,200}>\s*(?:<value>)?(?P<bare>[^<\s][^<]{0,400})</"""),
)
PLACES = (*_SQL, *_ADDRESSES, *_PROGRAMS, *_TYPED_IN, *_CODE_AND_PROSE, *_MARKUP)
