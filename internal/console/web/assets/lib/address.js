// An address reads #/page/id?tenant=name, and may have more parameters that belong to the page.

export function readAddress() {
  const [path, query] = location.hash.slice(2).split("?");
  const [page, id = ""] = path.split("/");
  const params = new URLSearchParams(query);
  return { page, id, tenant: params.get("tenant") ?? "", params };
}

/**
 * @param {string} path a page, or a page and an id
 * @param {string} [tenant] by default the present one
 * @param {Record<string, string | undefined>} [params] empty ones are left out
 */
export function addressOf(path, tenant = readAddress().tenant, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ ...params, tenant })) if (value) query.set(name, value);
  return `#/${path}${query.size > 0 ? "?" + query : ""}`;
}

/**
 * Replaces the page's parameters without showing it anew, so that Back and a reload come back to them.
 * @param {Record<string, string | undefined>} params
 */
export function keepInAddress(params) {
  const { page, id, tenant } = readAddress();
  history.replaceState(history.state, "", addressOf(id ? `${page}/${id}` : page, tenant, params));
}

/** Shows the present page, with its parameters, for another tenant. @param {string} tenant */
export function chooseTenant(tenant) {
  const { page, params } = readAddress();
  location.hash = addressOf(page, tenant, Object.fromEntries(params));
}
