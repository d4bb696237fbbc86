// How things are called on the page.

const JOBS = "mapping reusable_mapping interface procedure package scenario load_plan variable view routine".split(" ");
const PLACES = "physical_schema logical_schema data_server model".split(" ");
const INERT = "project folder context agent schedule consumer step gap".split(" ");

export const isJob = ({ kind }) => JOBS.includes(kind);
export const isData = ({ kind }) => kind === "dataset" || kind === "column";
export const hasLineage = (thing) => isJob(thing) || isData(thing) || PLACES.includes(thing.kind);
export const hasImpact = ({ kind }) => !INERT.includes(kind);

const SPELLINGS = { km: "KM", kms: "KMs", sql: "SQL", os: "OS", url: "URL", odi: "ODI", plsql: "PL/SQL" };

export const spoken = (word) =>
  word
    .toLowerCase()
    .split("_")
    .map((part) => (Object.hasOwn(SPELLINGS, part) ? SPELLINGS[part] : part))
    .join(" ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const heading = (word) => capital(spoken(word));
export const label = ({ kind, name, version }) => (kind === "scenario" && version ? `${name}@${version}` : name);
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (numbers) => numbers.reduce((total, one) => total + one, 0);
export const jobCount = (counts) => sum(JOBS.map((kind) => counts[kind] ?? 0));

export function provenance({ context, harvested_at }) {
  const date = new Date(harvested_at).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  return `${context ? `Context ${context}, harvested` : "Harvested"} ${date}`;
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
