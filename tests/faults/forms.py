"""Plants each form of secret_forms.txt, with passwords of its own, so that no form is found thanks to another."""

import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from odigraph_service.demo.estate import Estate

SIGNING = "insert into DW.SALES (ID, NOTE) select ID, sign_with(ID, '&1') from STG.ORDERS;\n"
SPELLINGS = {"mixed": "Zq7x{}9", "plain word": "zqvx{}", "signs": "Zq7x{}#9!"}
PASSWORD = re.compile(rb"zq[7v]x([a-j]{3})")
"""In lower case."""


class Form(NamedTuple):
    place: str
    text: str


def _read():
    _, *sections = re.split(r"^== ", Path(__file__).with_name("secret_forms.txt").read_text("utf-8"), flags=re.M)
    for section in sections:
        place, _, forms = section.strip().partition("\n")
        yield from (Form(place, text) for text in forms.split("\n\n"))


FORMS = list(_read())


def write_forms(folder, version, spelling):
    """Returns the form that holds each password, by the part of it that PASSWORD finds."""
    estate, numbers, planted = Estate(version), count(100), {}
    estate.server("DB", url="jdbc:oracle:thin:@db.example:1521/DB", user="DW")
    estate.table("STG.ORDERS", "ID")
    estate.table("DW.SALES", "ID, NOTE")
    estate.variable("DAY", "20240131")
    (folder / "files").mkdir(parents=True)
    (folder / "files/sign.sql").write_text(SIGNING, "utf-8")
    for number, form in enumerate(FORMS):

        def password(form=form):
            letters = str(next(numbers)).translate(str.maketrans("0123456789", "abcdefghij"))
            planted[letters.encode()] = form
            return SPELLINGS[spelling].format(letters)

        _plant(estate, folder / "files", f"F{number}", form, password)
    estate.write(folder / "exports")
    return planted


def _plant(estate, folder, name, form, password):
    first = password()
    text = re.sub("«»", lambda _: password(), form.text.replace("«»", first, 1)).replace("«same»", first)
    match form.place:
        case "url":
            estate.server(name, url=text)
        case "description":
            estate.schema("STG").table(name, "ID", description=text)
        case "value":  # Of a variable, a step and an option whose names say nothing.
            package = estate.package(name)
            package.assign(estate.variable(name, text), text)
            package.step(estate.procedure(f"{name}_P", "commit", on="DW", options={"X": ""}), options={"X": text})
            estate.scenario(package)
        case "secret option" | "plain option":  # Its scenario has the value where the design has the option.
            option = f"{name}_PWD" if form.place == "secret option" else name
            code = form.text.replace("«»", f'<%=odiRef.getOption("{option}")%>')
            estate.scenario(_procedure(estate, name, code, options={option: first}))
            estate.scenario(f"{name}_OLD").task(form.text.replace("«»", first), "DW", technology=_technology(code))
        case "plain variable":
            estate.variable(name, first)
            estate.scenario(_procedure(estate, name, form.text.replace("«»", f"#DW.{name}")))
            _procedure(estate, f"{name}_COPY", f"begin open_portal('{first}'); end;")
        case "elsewhere":  # Only a connection, in another file, shows it to be a password.
            estate.server(name, url=f"jdbc:oracle:thin:etl/{first}@{name}.example:1521/DB")
            _procedure(estate, name, form.text.replace("«»", first))
        case technology if technology.isupper():
            estate.scenario(_procedure(estate, name, text, technology))
        case file:
            path = folder / name / file.replace("night", name)
            path.parent.mkdir(parents=True)
            path.write_text(f"{text}\n", "utf-8")
            if path.suffix == ".sh":
                _procedure(estate, name, f"/u01/etl/bin/{path.name}", "OPERATING_SYSTEM")


def _procedure(estate, name, code, technology=None, options=None):
    procedure = estate.procedure(name, options=options)
    procedure.task(code, "DW", technology=technology or _technology(code))
    return procedure


def _technology(code):
    starts = {"Odi": "SUNOPSIS_API", "load.sh": "OPERATING_SYSTEM", "portal": "JYTHON", "connection": "JYTHON"}
    return next((technology for start, technology in starts.items() if code.startswith(start)), "ORACLE")
