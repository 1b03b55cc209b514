// An address reads #/page/id?tenant=name.

export function readAddress() {
  const [path, query] = location.hash.slice(2).split("?");
  const [page, id = ""] = path.split("/");
  return { page, id, tenant: new URLSearchParams(query).get("tenant") ?? "" };
}

/**
 * @param {string} path a page, or a page and an id
 * @param {string} [tenant] by default the present one
 */
export const addressOf = (path, tenant = readAddress().tenant) => `#/${path}${tenant ? "?" + new URLSearchParams({ tenant }) : ""}`;
