// Its login page takes an account's claims as JSON, in place of a password.

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [client_id, client_secret] = process.argv.slice(-2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const accounts = [];

const provider = new Provider(issuer, {
  // A native client may be on any port of loopback.
  clients: [{ client_id, client_secret, application_type: "native", redirect_uris: ["http://127.0.0.1/oidc/callback"] }],
  claims: { email: ["email", "email_verified"], groups: ["groups"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});

async function logIn(request, response) {
  if (request.method === "GET") return response.end("Who are you?");
  const { params } = await provider.interactionDetails(request, response);
  const accountId = String(accounts.push(JSON.parse(await text(request))) - 1);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serve = provider.callback();
server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? logIn : serve)(request, response));
console.log(issuer);
