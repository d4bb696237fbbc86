"""An assessment in forms that are easy to compare."""

LOGS = {"from": "2025-10-01T00:00:00", "to": "2025-12-30T00:00:00"}


def runs(count=90, failures=0, last="2025-12-29T00:00:00", **more):
    return {"count": count, "failures": failures, "last": last, **more}


def messages(assessment, *topics):
    return [finding.message for finding in assessment.findings if finding.topic in topics]


def named(rows, name):
    [row] = [row for row in rows if row.name == name]
    return row


def factors(score):
    return {factor.name: factor.score for factor in score.factors}


def waves(assessment):
    names = {unit.id: unit.name for unit in assessment.units}
    return [[names[unit] for unit in wave.units] for wave in assessment.waves]
