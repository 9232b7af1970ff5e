import { setTimeout as sleep } from "node:timers/promises";
import { MIB } from "../../config/operator.ts";
import { code } from "../../text/phrases.ts";
import { ChartError, errorCode, InputError, TransientError, withoutCredentials } from "../errors.ts";
import { fetchOutside, retryAfterSeconds } from "../network.ts";

export interface Login {
  username: string;
  password: string;
}

const TIMEOUT = 60_000;
const MOST_TRIES = 4;
const LONGEST_WAIT_SECONDS = 30;

const hostOf = (url: string): string => code(withoutCredentials(url));

/** `fetch` drops the credentials when a redirect leaves their origin. */
export async function request(url: string, headers: Record<string, string>, form?: URLSearchParams): Promise<Response> {
  for (let tries = 1; ; tries++) {
    const init = { method: form ? "POST" : "GET", body: form, headers, signal: AbortSignal.timeout(TIMEOUT) };
    const response = await fetchOutside(url, init).catch((error: unknown) => {
      if (error instanceof InputError) throw error;
      throw new TransientError(`${hostOf(url)} could not be reached (${errorCode(error)})`);
    });
    const isBusy = response.status === 429 || response.status === 503;
    const wait = isBusy ? retryAfterSeconds(response.headers.get("retry-after")) : undefined;
    if (wait === undefined || wait > LONGEST_WAIT_SECONDS || tries === MOST_TRIES) return response;
    await response.body?.cancel();
    await sleep(wait * 1000);
  }
}

/** The body of a good answer, refused as soon as it passes the limit of that name. */
export async function bodyOf(response: Response, limit: { name: string; mib: number }): Promise<Buffer> {
  const { status, url } = response;
  if (!response.ok) {
    await response.body?.cancel();
    const message = `${hostOf(url)} answered ${status}`;
    if (status === 404) throw new ChartError(message);
    if (status === 401 || status === 403)
      throw new InputError(`${message}; a private repository needs the operator's credentials`);
    throw new TransientError(message);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > limit.mib * MIB) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new TransientError(`${hostOf(url)} broke off (${errorCode(error)})`);
  }
  if (size > limit.mib * MIB)
    throw new ChartError(`${hostOf(url)} is larger than the limit of ${limit.mib} MiB (${limit.name})`);
  return Buffer.concat(chunks);
}

export function basicAuthorization(login: Login | undefined): Record<string, string> {
  return login
    ? { authorization: `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}` }
    : {};
}
