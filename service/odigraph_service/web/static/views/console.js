// A GraphQL console, with the examples and the schema beside it.

import { get, request } from "../api.js";
import { h, put } from "../dom.js";
import { href } from "../routes.js";

const TYPE =
  "type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { name } } } } } }";
const SCHEMA = `{ __schema { types { name description enumValues { name } possibleTypes { name }
  fields { name description ${TYPE} args { name defaultValue ${TYPE} } } } } }`;
const MOST_SHOWN = 500000;

async function run(body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request("graphql", options)).json();
}

function schemaBrowser(types) {
  const holder = h("div.schema", { tabindex: -1 });
  const button = (name) => h("button.type", { onclick: () => show(name).focus() }, name);
  const spelt = ({ kind, name, ofType }) =>
    kind === "NON_NULL" ? [spelt(ofType), "!"] : kind === "LIST" ? ["[", spelt(ofType), "]"] : button(name);
  const field = ({ name, args, type, description }) =>
    h(
      "li",
      h(
        "code",
        h("b", name),
        args.length > 0 && [
          "(",
          args.map((arg, at) => [
            at > 0 && ", ",
            `${arg.name}: `,
            spelt(arg.type),
            arg.defaultValue && ` = ${arg.defaultValue}`,
          ]),
          ")",
        ],
        ": ",
        spelt(type),
      ),
      h("p.muted", description),
    );

  function show(name) {
    const type = types.find((one) => one.name === name);
    return put(
      holder,
      h("h2", name !== "Query" && [button("Query"), " › "], name),
      h("p.muted", type.description),
      h(
        "ul.rows",
        type.fields?.map(field),
        type.enumValues?.map((one) => h("li", h("code", one.name))),
        type.possibleTypes?.map((one) => h("li", h("code", "... on ", button(one.name)))),
      ),
    );
  }
  return show("Query");
}

export async function graphqlConsole(parameters) {
  const [examples, schema] = await Promise.all([get("page/examples"), run({ query: SCHEMA })]);
  const query = h(
    "textarea.editor",
    { "aria-label": "Query", spellcheck: "false" },
    parameters.get("query") ?? examples[0].query,
  );
  const variables = h(
    "textarea",
    { "aria-label": "Variables", rows: 2, placeholder: "Variables, as JSON" },
    parameters.get("variables"),
  );
  const result = h("pre.result", { tabindex: 0, role: "region", "aria-label": "Result" }, "Press Run, or Ctrl+Enter.");

  async function submit() {
    history.replaceState(null, "", href("console", { query: query.value, variables: variables.value }));
    result.textContent = "Running…";
    try {
      const answer = await run({ query: query.value, variables: JSON.parse(variables.value.trim() || "null") });
      const text = JSON.stringify(answer, null, 2);
      result.textContent =
        text.length > MOST_SHOWN ? `${text.slice(0, MOST_SHOWN)}\n… The console shows no more.` : text;
    } catch (error) {
      result.textContent =
        error instanceof SyntaxError ? `The variables are not JSON: ${error.message}` : error.message;
    }
  }

  const picker = h(
    "select",
    { "aria-label": "Example", onchange: () => (query.value = examples[picker.value].query) },
    examples.map(({ title }, index) => h("option", { value: index }, title)),
  );
  const content = h(
    "div.console",
    { onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit() },
    h("section", h("div.line", picker, h("button.primary", { onclick: submit }, "Run")), query, variables),
    result,
    schemaBrowser(schema.data.__schema.types),
  );
  return { title: "GraphQL", content };
}
