// oidc-provider on loopback. Arguments: the folder where it is installed, the port, and the client as JSON.
import { createPrivateKey, generateKeyPairSync, sign } from "node:crypto";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const [installed, port, client] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(createRequire(`${installed}/`).resolve("oidc-provider")));
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

// What the tests have asked for: the claims of each account, and claims to put into the ID token.
let script = { accounts: {}, idToken: {} };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [JSON.parse(client)],
  jwks: { keys: [key] },
  cookies: { keys: ["a key for tests"] },
  pkce: { required: () => true },
  claims: { profile: ["preferred_username", "groups"], email: ["email", "email_verified"] },
  features: { devInteractions: { enabled: false } }, // Its own pages load fonts from the internet.
  findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ ...script.accounts[sub], sub }) }),
});

function withClaims(idToken, claims) {
  const [header, payload, signature] = idToken.split(".");
  const changed = { ...JSON.parse(Buffer.from(payload, "base64url")), ...claims };
  const signed = `${header}.${Buffer.from(JSON.stringify(changed)).toString("base64url")}`;
  const newSignature = sign("sha256", Buffer.from(signed), createPrivateKey({ key, format: "jwk" }));
  return `${signed}.${script.unsigned ? signature : newSignature.toString("base64url")}`;
}

async function interact(context) {
  if (context.method === "GET") {
    context.body = `<!doctype html><link rel="icon" href="data:,"><main><form method="post">
      <label>Account <input name="login"></label><button>Continue</button></form></main>`;
    return;
  }
  const { params } = await provider.interactionDetails(context.req, context.res);
  const accountId = new URLSearchParams(await text(context.req)).get("login");
  let result = { error: "access_denied", error_description: "<b>Nobody</b> is not assigned to this app" };
  if (accountId in script.accounts) {
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    result = { login: { accountId }, consent: { grantId: await grant.save() } };
  }
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

provider.use(async (context, next) => {
  if (context.path === "/script") {
    script = await json(context.req);
    context.status = 204;
  } else if (context.path === script.down) {
    context.req.socket.destroy();
  } else if (context.path.startsWith("/interaction/")) {
    await interact(context);
  } else {
    await next();
    if (context.body?.id_token && Object.keys(script.idToken).length) {
      context.body.id_token = withClaims(context.body.id_token, script.idToken);
    }
  }
});
provider.listen(Number(port), "127.0.0.1");
