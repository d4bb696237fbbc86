"""Writes an estate as its owners would hand it over: an ODI export, and a script of the database's objects."""

from odigraph_service.demo.estate import Estate
from tests.impact.judge.estates import COLUMNS, LOG, Block, Call, Raise


def write(estate, folder):
    """Returns the paths to harvest."""
    odi, designs = Estate(), {}
    for table in (*estate.tables, LOG):
        odi.table(table, ", ".join(COLUMNS))
    for name, tasks in estate.procedures.items():
        designs[name] = odi.procedure(name)
        for task in tasks:
            designs[name].task(_code(task.code), "DW", ignore_errors=task.ignores_errors)
    for name, steps in estate.packages.items():
        designs[name] = odi.package(name)
        made = [designs[name].step(designs[step.procedure], linked=False) for step in steps]
        for step, row in zip(steps, made, strict=True):
            row.ok(None if step.ok is None else made[step.ok]).ko(None if step.ko is None else made[step.ko])
    for name, design in estate.scenarios.items():
        odi.scenario(designs[design], name=name)
    for name, root in estate.plans.items():
        _add_steps(odi.load_plan(name).root, root.children)
    script = folder / "objects.sql"
    script.write_text("\n/\n".join([*_objects(estate), ""]))
    return odi.write(folder / "export.xml"), script


def _add_steps(parent, steps):
    for step in steps:
        row = parent.run(step.children[0]) if step.kind == "run" else getattr(parent, step.kind)()
        row.set(ExceptBehavior="I" if step.ignores_errors else "R")
        if step.kind == "parallel":
            row.set(MaxParError=step.max_errors, RestartType="PF" if step.waits_for_all else "PA")
        if step.kind != "run":
            _add_steps(row, step.children)


def _code(code):
    if isinstance(code, Raise):
        return "begin raise_application_error(-20001, 'The load failed'); end;"
    return f"declare n number;\n{_body(code)}" if isinstance(code, Block) else code.text


def _body(block, ending=""):
    lines = []
    for statement, dynamic, caught, commits in block.lines:
        text = statement.routine if isinstance(statement, Call) else statement.text
        into = " into n" if text.startswith("select") else ""
        text = f"execute immediate '{text}'{into}" if dynamic else text.replace(" from", f"{into} from", 1)
        lines.append(f"begin {text}; exception when others then null; end;" if caught else f"{text};")
        lines += ["commit;"] if commits else []
    return "\n".join(["begin", *lines, f"{ending}end;"])


def _objects(estate):
    yield from (f"create view {name} as {query}" for name, query in estate.views.items())
    yield from (f"create synonym {name} for {target}" for name, target in estate.synonyms.items())
    for name, (table, body) in estate.triggers.items():
        yield f"create trigger {name} after insert on {table} for each row begin {body}; end;"
    packages = {}
    for name, (block, is_function) in estate.routines.items():
        package, _, member = name.rpartition(".")
        own = name if package == "DW" else member
        heading = f"function {own} (x number) return number" if is_function else f"procedure {own}"
        source = f"{heading} is n number;\n{_body(block, 'return n; ' if is_function else '')}"
        if package == "DW":
            yield f"create {source}"
        else:
            packages.setdefault(package, []).append((heading, source))
    for package, members in packages.items():
        yield "\n".join([f"create package {package} is", *(f"{heading};" for heading, _ in members), "end;"])
        yield "\n".join([f"create package body {package} is", *(source for _, source in members), "end;"])
