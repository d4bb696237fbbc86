"""The functions and classes of the three languages that only compute."""

import re

from odigraph_loaders.tracing.language.methods import call_method
from odigraph_loaders.tracing.language.operations import Operations, is_open
from odigraph_loaders.tracing.language.values import MAX_ITEMS, Buffer, UnknownValue, Value

_LISTS = frozenset({"ArrayList", "LinkedList", "Vector", "HashSet", "LinkedHashSet", "list", "tuple", "set"})
_MAPS = frozenset({"HashMap", "LinkedHashMap", "TreeMap", "Hashtable", "dict"})
_INERT = re.compile(
    r"(?:^|\.)(?:\w*(?:Exception|Error|Warning)|(?:Simple)?DateFormat|DateTimeFormatter|DecimalFormat|\w*Calendar"
    r"|(?:Local|Zoned)?Date(?:Time)?|Timestamp|TimeZone|TimeUnit|Instant|Locale|Math|BigDecimal|BigInteger|Integer|Long"
    r"|Double|Float|Boolean|Character|String|UUID|Random|Pattern|Types|Logger|InetAddress|Properties"
    r"|Thread\.sleep|Class\.forName|DriverManager\.registerDriver|\w+Driver|os\.(?:path|environ|getenv|getcwd|sep"
    r"|listdir|mkdirs?|makedirs|stat|chmod|getpid)|System\.(?:out|err|getProperty|getenv|currentTimeMillis|nanoTime"
    r"|lineSeparator|gc))(?:\.|$)"
    r"|^(?:math|time|datetime|calendar|re|string|random|logging|traceback|decimal|uuid|glob|fnmatch|platform|locale"
    r"|sys|array|jarray|abs|bool|chr|float|hash|hex|int|long|isinstance|len|max|min|ord|repr|round|sum|type|sleep"
    r"|print|println|printf|range|xrange|enumerate|zip|hasattr|any|all|exit)(?:\.|$)"
)
_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)(?:[:!][^{}]*)?\}")
NOT_BUILT_IN = object()


def call_builtin(operations: Operations, path: str, arguments: list[Value]) -> Value:
    """Returns NOT_BUILT_IN for anything that may do more than compute."""
    name = path.rpartition(".")[2]
    match ".".join(path.split(".")[-2:]), arguments:
        case "str" | "unicode" | "String" | "lang.String" | "String.valueOf" | "Integer.toString", [value]:
            return operations.text(value)
        case "String.format" | "sprintf", [str(pattern), *values]:
            return operations.formatted(pattern, values[0] if values and isinstance(values[0], list) else values)
        case "MessageFormat.format", [str(pattern), *values]:
            return format_fields(operations, pattern, values, {})
        case "String.join", [glue, *items]:
            return call_method(operations, glue, "join", items if len(items) == 1 else [items])
        case "int" | "long" | "Integer.parseInt" | "Integer.valueOf" | "Long.parseLong", [value]:
            number = operations.text(operations.known(value)).strip()
            return int(number) if re.fullmatch(r"-?\d{1,18}", number) else operations.unknown(name, [value])
        case "len", [str() | list() | dict() as value]:
            return call_method(operations, value, "size", [])
        case "range" | "xrange", [_, *_]:
            return _range(operations, [operations.known(value) for value in arguments])
        case "sorted" | "reversed", [list() | dict() as items]:
            return call_method(operations, list(items), "sort" if name == "sorted" else "reverse", [])
        case "enumerate", [list(items)]:
            return [[index, item] for index, item in enumerate(items)]
        case "zip", [list(left), list(right)]:
            return [list(pair) for pair in zip(left, right, strict=False)]
        case "Arrays.asList" | "List.of", _:
            return list(arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list) else arguments)
        case "path.join", _:
            return "/".join(map(operations.text, arguments))
        case "path.basename" | "path.dirname", [str(text)] if not is_open(text):
            return text.replace("\\", "/").rpartition("/")[2 if name == "basename" else 0]
        case "System.getProperty", ["line.separator" | "file.separator" as key]:
            return "\n" if key == "line.separator" else "/"
    if name in ("StringBuilder", "StringBuffer"):
        return Buffer("".join(value for value in arguments if isinstance(value, str)))
    if name == "StringTokenizer" and arguments:
        return call_method(operations, arguments[0], "tokenize", arguments[1:])
    if name in _LISTS or name in _MAPS:
        given: Value = next((value for value in arguments if not isinstance(value, int)), {} if name in _MAPS else [])
        if isinstance(given, dict if name in _MAPS else list | dict):
            return dict(given) if name in _MAPS else list(given)
        return operations.unknown(name, arguments)
    if not _INERT.search(path):
        return NOT_BUILT_IN
    result = operations.unknown(path, arguments)
    return UnknownValue(path, result.origins, inert=True, identity=result.marker or "")


def format_fields(operations: Operations, pattern: str, values: list[Value], named: dict[str, Value]) -> str:
    """Evaluates Python's str.format."""
    fields = {str(index): value for index, value in enumerate(values)} | named
    positions = map(str, range(len(pattern)))
    ordered: list[Value] = []

    def conversion(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        ordered.append(fields.get(match[1] or next(positions), UnknownValue(match[0])))
        return "%s"

    return operations.formatted(_FIELD.sub(conversion, pattern.replace("%", "%%")), ordered)


def _range(operations: Operations, bounds: list[Value]) -> Value:
    if len(bounds) <= 3 and all(type(bound) is int and abs(bound) < 2**62 for bound in bounds) and bounds[2:] != [0]:
        numbers = range(*bounds)
        if len(numbers) <= MAX_ITEMS:
            return list(numbers)
    return operations.unknown("range", bounds)
