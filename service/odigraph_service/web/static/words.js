// How things are called on the page.

const JOBS = "mapping reusable_mapping interface procedure package scenario load_plan variable view routine".split(" ");
const PLACES = "physical_schema logical_schema data_server model".split(" ");
const INERT = "project folder context agent schedule consumer step gap tag".split(" ");

export const isJob = ({ kind }) => JOBS.includes(kind);
export const isData = ({ kind }) => kind === "dataset" || kind === "column";
export const hasLineage = (thing) =>
  isJob(thing) || isData(thing) || [...PLACES, "consumer", "tag"].includes(thing.kind);
export const hasPlan = ({ kind }) => ["load_plan", "package", "scenario"].includes(kind);
export const hasImpact = ({ kind }) => !INERT.includes(kind);

/** Each kind of change, and what its `to` is called. */
export const CHANGES = { drop: null, move: "New place", rename: "New name", retype: "New type" };
export const CONFIDENCES = {
  inferred: "Likely, but the code alone does not prove it.",
  observed: "Seen in ODI's run logs, not in the code.",
  declared: "Stated in odigraph.toml, not found in the code.",
};
export const RELEVANCE = {
  mentions_subject: "Its code names what you asked about.",
  mentions_affected: "Its code names a table in this answer.",
  in_affected_job: "It is in a job of this answer.",
  could_name_anything: "Which tables it uses is not known, so it may use these too.",
};
const FLAG_WORDS = { disabled: "switched off", unreachable: "never reached", raises: "fails on purpose" };
const SHOWN_AS_BRANCHES = ["branching", "evaluates"];

/** The words for each attribute of a step that is true. */
export const stepFlags = (attributes) =>
  Object.keys(attributes)
    .filter((key) => attributes[key] === true && !SHOWN_AS_BRANCHES.includes(key))
    .map((key) => FLAG_WORDS[key] ?? spoken(key));

export const SUBTYPES = {
  IDENTITY: "copied",
  TRANSFORMATION: "calculated",
  AGGREGATION: "aggregated",
  FILTER: "filter",
  JOIN: "join",
  GROUP_BY: "grouping",
  SORT: "sorting",
  WINDOW: "window",
  CONDITIONAL: "condition",
};

const SPELLINGS = { km: "KM", kms: "KMs", sql: "SQL", os: "OS", url: "URL", odi: "ODI", plsql: "PL/SQL" };

export const spoken = (word) =>
  word
    .toLowerCase()
    .split("_")
    .map((part) => (Object.hasOwn(SPELLINGS, part) ? SPELLINGS[part] : part))
    .join(" ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const heading = (word) => capital(spoken(word));

/** The name as it is typed: a scenario's has its version, and a file's is its path. */
export function label({ id, kind, name, version, database }) {
  const folder =
    database === "file" && isData({ kind }) && id.split("|")[1].replaceAll("%7C", "|").replaceAll("%25", "%");
  if (folder) return `${folder.replace(/\/+$/, "")}/${name.slice(folder.length + 1)}`;
  return kind === "scenario" && version ? `${name}@${version}` : name;
}

/** A dataset is called by its type, where that is known: a table, a view or a file. */
export const kindName = ({ kind, type, id }) =>
  kind === "dataset"
    ? (type ?? (id?.startsWith("dataset:file|") ? "file" : "table"))
    : kind === "consumer"
      ? (type ?? kind)
      : spoken(kind);
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);
export const jobCount = (counts) => sum(JOBS.map((kind) => counts[kind] ?? 0));

export const moment = (text) => new Date(text).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
export const provenance = ({ context, harvested_at }) =>
  `${context ? `Context ${context}, harvested` : "Harvested"} ${moment(harvested_at)}`;

export function duration(seconds) {
  if (seconds < 90) return counted(Math.round(seconds), "second");
  return seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(seconds / 3600, "hour");
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
