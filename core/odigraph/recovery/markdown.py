"""A recovery plan in words, and as Markdown for an incident report."""

from collections.abc import Iterator

from odigraph.impact.ticket_markdown import gap_section, graph_line
from odigraph.impact.wording import titled
from odigraph.markdown import escaped, table
from odigraph.recovery.answer import Held, Recovery


def headline(plan: Recovery) -> str:
    text = f"{titled(plan.job)} failed" + (f" at '{plan.step}'" if plan.step else "")
    return text[0].upper() + text[1:]


def starts_in_words(held: Held) -> str:
    """Returns a text such as "2027-01-02 01:30 (load plan NIGHTLY, daily at 01:30)"."""
    words = []
    for start in held.starts:
        how = [titled(start.job)] if start.job.id != held.id else []
        how += [start.when, "which runs the failed job first"] if start.reloads_first else [start.when]
        words.append(f"{start.next_start.replace('T', ' ')} ({', '.join(how)})" if start.next_start else ", ".join(how))
    return "; ".join(words) or "no schedule is known"


def recovery_markdown(plan: Recovery) -> str:
    return "\n".join(_lines(plan)) + "\n"


def _lines(plan: Recovery) -> Iterator[str]:
    yield f"# {escaped(headline(plan))}"
    for note in plan.notes:
        yield from ("", f"> {escaped(note)}")
    yield from ("", "## Hold these jobs", "")
    holds = [(titled(job), job.reason, starts_in_words(job), job.owner) for job in plan.hold]
    yield from table(("Job", "Why", "Next start", "Owner"), holds) if holds else ["No job would spread bad data."]
    yield from ("", "## Then run these, in order", "")
    for number, job in enumerate(plan.rerun, 1):
        warning = f" **Warning:** {escaped(job.warning)}" if job.warning else ""
        yield f"{number}. {escaped(titled(job))}. {escaped(job.reason)}{warning}"
    for title, items in (("Empty", plan.emptied), ("Out of date", plan.stale), ("Reports", plan.consumers)):
        if items:
            yield from ("", f"## {title}", "")
            yield from table(("Name", "Why", "Owner"), ((item.label, item.reason, item.owner) for item in items))
    yield from gap_section(plan.gaps, plan.other_gaps)
    yield from ("", graph_line(plan.context, plan.harvested_at))
