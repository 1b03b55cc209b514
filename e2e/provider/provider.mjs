// oidc-provider, for testkit.Provider. It prints its issuer, and ends when its input does.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import Provider from "oidc-provider";

/** @typedef {Record<string, unknown>} Claims */
/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */

/** @type {{accounts?: Record<string, Claims>, clients: {client_id: string}[]}} */
const { accounts = {}, clients } = JSON.parse(process.argv[2]);
const HOUR = 3600;

// The provider's notices would come between the lines that the test reads.
console.info = console.error;

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

/** @param {string} audience */
const resourceServer = (audience) => ({ audience, scope: "tools", accessTokenFormat: "jwt" });

const provider = new Provider(issuer, {
  clients,
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  scopes: ["openid", "offline_access", "tools"],
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: (_, resource) => resourceServer(resource) },
  },
  rotateRefreshToken: true,
  ttl: { AccessToken: HOUR, ClientCredentials: HOUR, IdToken: HOUR, RefreshToken: HOUR, Grant: HOUR, Session: HOUR, Interaction: HOUR },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  formats: {
    customizers: {
      jwt: (_, token, jwt) => void Object.assign(jwt.payload, accounts[token.accountId], token.chosenClaims),
    },
  },
});
provider.on("server_error", (_, error) => console.error(error));

/**
 * Signs in the account that the browser's cookie names, and agrees to all that was asked.
 * @param {Request} request
 * @param {Response} response
 */
async function agree(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = decodeURIComponent(/\baccount=([^;]*)/.exec(request.headers.cookie)[1]);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "");
  if (params.resource) grant.addResourceScope(params.resource, params.scope ?? "");
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

/**
 * Issues an access token with no sign-in.
 * @param {Request} request
 * @param {Response} response
 */
async function issue(request, response) {
  const { account, audience, claims } = await json(request);
  const token = new provider.AccessToken({
    accountId: account,
    client: await provider.Client.find(clients[0].client_id),
    scope: "tools",
    resourceServer: new provider.ResourceServer(audience, resourceServer(audience)),
  });
  token.chosenClaims = claims;
  response.end(JSON.stringify({ token: await token.save() }));
}

const standard = provider.callback();
server.on("request", (request, response) => {
  const handle = request.url.startsWith("/interaction/") ? agree : request.url === "/test/token" ? issue : standard;
  handle(request, response).catch((error) => response.writeHead(500).end(String(error.stack)));
});

console.log(issuer);
process.stdin.on("end", () => process.exit()).resume();
