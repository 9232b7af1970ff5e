// Registers the App through GitHub's manifest flow, and stores its credentials.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { open, rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import * as z from "zod";
import { confinedFetch, webAddressOf } from "../github/api.ts";
import { appManifest } from "../github/manifest.ts";
import { faultMessage } from "../github/reviewer.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";
import { readAddresses } from "./environment.ts";
import { WEBHOOK_PATH } from "./routes.ts";

export interface SetupRequest {
  /** Where GitHub will reach the App. */
  url: string;
  /** Without it, the App belongs to the user's own account. */
  organization?: string;
  credentials: string;
}

const registeredSchema = z.object({
  id: z.number(),
  html_url: z.url(),
  pem: z.string(),
  webhook_secret: z.string().min(1),
});
type Registered = z.infer<typeof registeredSchema>;

const escaped = (text: string): string => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
const page = (body: string): string => `<!doctype html><meta charset="utf-8"><title>Chart Drift</title>${body}`;

function formPage({ url, organization }: SetupRequest, apiUrl: string, here: string, state: string): string {
  const owner = organization ? `/organizations/${encodeURIComponent(organization)}` : "";
  const action = `${webAddressOf(apiUrl)}${owner}/settings/apps/new?state=${state}`;
  const home = url.replace(/\/+$/, "").replace(WEBHOOK_PATH, "");
  const manifest = {
    ...appManifest(),
    url: home,
    hook_attributes: { url: home + WEBHOOK_PATH },
    redirect_url: `${here}/registered`,
  };
  return page(`<form method="post" action="${escaped(action)}">
<input type="hidden" name="manifest" value="${escaped(JSON.stringify(manifest))}">
<p>GitHub will ask for the App's name, which must be one that nobody else has.</p>
<button>Register a private App</button></form>`);
}

async function exchange(apiUrl: string, oneTimeCode: string): Promise<Registered> {
  const send = confinedFetch({ baseUrl: apiUrl, retrySeconds: 1 });
  const init = { method: "POST", headers: { accept: "application/vnd.github+json", "user-agent": "chart-drift" } };
  const response = await send(`${apiUrl}/app-manifests/${encodeURIComponent(oneTimeCode)}/conversions`, init);
  if (!response.ok) throw new InputError(`GitHub answered ${response.status}`);
  return registeredSchema.parse(await response.json());
}

/** Answers the browser until GitHub has sent it back. `store` must succeed first: GitHub tells the key only once. */
function converse(
  server: Server,
  request: SetupRequest,
  here: string,
  state: string,
  store: (app: Registered) => Promise<void>,
): Promise<Registered> {
  const { apiUrl } = readAddresses();
  return new Promise((resolve) => {
    server.on("request", async ({ url = "" }, response) => {
      const { pathname, searchParams } = URL.canParse(url, here) ? new URL(url, here) : new URL(here);
      const reply = (status: number, html: string, then?: () => void): void => {
        response.writeHead(status, { "content-type": "text/html", connection: "close" }).end(html, then);
      };
      if (searchParams.get("state") !== state)
        return reply(403, page("<p>Open the address that the terminal shows.</p>"));
      if (pathname !== "/registered") return reply(200, formPage(request, apiUrl, here, state));
      try {
        const app = await exchange(apiUrl, searchParams.get("code") ?? "");
        await store(app);
        const link = `<a href="${escaped(app.html_url)}/installations/new">Install it on your repositories</a>`;
        reply(200, page(`<p>The App is registered. ${link}.</p>`), () => resolve(app));
      } catch (error) {
        reply(
          502,
          page(`<p>The credentials could not be had: ${escaped(faultMessage(error))}. Reload to try again.</p>`),
        );
      }
    });
  });
}

export async function setUp(request: SetupRequest): Promise<void> {
  const { credentials } = request;
  if (!/^https?:\/\//.test(request.url) || !URL.canParse(request.url))
    throw new InputError(
      "--setup needs the address at which GitHub will reach the App, such as https://drift.example.com",
    );
  const { apiUrl, port } = readAddresses();
  // Opened before GitHub is asked for anything, so that a key is never lost to a file that cannot be written.
  const file = await open(credentials, "a+", 0o600).catch((error: unknown) => {
    throw new InputError(`${code(credentials)} cannot be written (${errorCode(error)})`);
  });
  const server = createServer();
  try {
    if ((await file.stat()).size > 0)
      throw new InputError(`${code(credentials)} exists already; start the App with --credentials`);
    await file.chmod(0o600);
    await once(server.listen(port, "127.0.0.1"), "listening").catch(async (error: unknown) => {
      await rm(credentials);
      throw new InputError(`port ${port} cannot be opened (${errorCode(error)})`);
    });
    const here = `http://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}`;
    const state = randomUUID();
    process.stdout.write(`Open ${here}/?state=${state} to register the App.\n`);
    const store = ({ id, pem, webhook_secret }: Registered): Promise<void> => {
      const variables = {
        APP_ID: id,
        WEBHOOK_SECRET: webhook_secret,
        PRIVATE_KEY: pem.replace(/\r?\n/g, "\\n"),
        GITHUB_API_URL: apiUrl,
      };
      return file.writeFile(
        Object.entries(variables)
          .map(([name, value]) => `${name}=${value}\n`)
          .join(""),
      );
    };
    const app = await converse(server, request, here, state, store);
    process.stdout.write(`Its credentials are in ${credentials}. Install it at ${app.html_url}/installations/new\n`);
  } finally {
    await file.close();
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
}
