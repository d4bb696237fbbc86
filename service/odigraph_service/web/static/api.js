// Requests to the server. Addresses are relative, so the page also works under a proxy's path.

export class Problem extends Error {
  constructor({ status, title, detail, candidates = [] }) {
    super(detail);
    Object.assign(this, { status, title, candidates });
  }
}

export function queryString(parameters) {
  const query = new URLSearchParams();
  for (const [key, values] of Object.entries(parameters)) {
    for (const value of [values].flat())
      if (value !== undefined && value !== null && value !== "") query.append(key, value);
  }
  const text = query.toString();
  return text && `?${text}`;
}

export const address = (path, parameters = {}) => path + queryString(parameters);

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch {
    throw new Problem({ title: "No answer", detail: "The server could not be reached." });
  }
  if (response.ok) return response;
  const ours = response.headers.get("content-type")?.includes("problem+json");
  const { status, statusText } = response;
  throw new Problem(ours ? await response.json() : { status, title: `Error ${status}`, detail: statusText });
}

export const get = async (path, parameters) => (await request(address(path, parameters))).json();

/** A list, and whether a limit cut it short. */
export async function getList(path, parameters) {
  const response = await request(address(path, parameters));
  return { items: await response.json(), truncated: response.headers.get("odigraph-truncated") === "true" };
}
