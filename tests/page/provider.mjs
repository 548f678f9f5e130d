// The real oidc-provider, and a proxy with TLS that takes turns among apc's replicas and adds no header.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";

const { module, certificate, key, secret, accounts, replicasFile } = JSON.parse(process.argv[2]);
const { default: Provider } = await import(module);
const tls = { cert: readFileSync(certificate), key: readFileSync(key) };
const listen = (server) => new Promise((done) => server.listen(0, "127.0.0.1", () => done(server.address().port)));

let turn = 0;
const proxy = createServer(tls, (incoming, outgoing) => {
  const replicas = JSON.parse(readFileSync(replicasFile));
  const { method, headers, url } = incoming;
  // A login always ends on another replica than the one where it began.
  const place = url.startsWith("/login/oidc") ? Number(url.includes("/callback")) : turn++;
  const passed = request(replicas[place % replicas.length] + url, { method, headers }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
  });
  incoming.pipe(passed.on("error", () => outgoing.destroy()));
});

// Two host names, so that the browser takes them for two sites.
const server = createServer(tls);
const [issuer, publicUrl] = [`https://127.0.0.1:${await listen(server)}`, `https://localhost:${await listen(proxy)}`];
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  clients: [{ client_id: "apc", client_secret: secret, redirect_uris: [`${publicUrl}/login/oidc/callback`] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  claims: { email: ["email", "email_verified"], profile: ["preferred_username"], groups: ["groups"] },
  pkce: { required: () => true },
  // Its own forms load a font from the internet.
  features: { devInteractions: { enabled: false } },
  // The ID token has what an account lists as `idToken`, and UserInfo has the rest.
  conformIdTokenClaims: false,
  findAccount: (_context, sub) => ({
    accountId: sub,
    claims: (use) => ({ sub, ...(use === "id_token" ? accounts[sub].idToken : accounts[sub]) }),
  }),
});

async function interact(incoming, outgoing) {
  if (incoming.method === "GET") {
    const form = '<form method="post"><label>Account <input name="account"></label><button>Sign in</button></form>';
    return outgoing.setHeader("Content-Type", "text/html").end(form);
  }
  const accountId = new URLSearchParams(await text(incoming)).get("account");
  if (!accounts[accountId]) return provider.interactionFinished(incoming, outgoing, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: "apc" });
  grant.addOIDCScope((await provider.interactionDetails(incoming, outgoing)).params.scope);
  return provider.interactionFinished(incoming, outgoing, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const answer = provider.callback();
server.on("request", (...pair) => (pair[0].url.startsWith("/interaction/") ? interact : answer)(...pair));
console.log(JSON.stringify({ issuer, publicUrl }));
process.stdin.on("end", () => process.exit()).resume();
