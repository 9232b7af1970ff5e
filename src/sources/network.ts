// A company's proxy and certificate authority, for every way out.

import { readFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { join } from "node:path";
import type { Dispatcher } from "undici";
import { errorCode, InputError } from "./errors.ts";
import { scratchFolder, writeFiles } from "./scratch.ts";

const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;

const setting = (name: string): string => process.env[name.toUpperCase()] || process.env[name] || "";
const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, "");

/** An entry of NO_PROXY: a domain with its subdomains, an address or a range of them, with or without a port. */
function exempts(entry: string, url: URL): boolean {
  const host = hostOf(url);
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits) {
    if (!isIP(host) || isIP(network) !== isIP(host)) return false;
    const family = isIP(host) === 6 ? "ipv6" : "ipv4";
    const range = new BlockList();
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const [, name = entry, port] = isIP(entry) ? [] : (/^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  const domain = name.replace(/^\*?\./, "");
  const isPort = !port || port === (url.port || (url.protocol === "https:" ? "443" : "80"));
  return entry === "*" || (isPort && (host === domain || host.endsWith(`.${domain}`)));
}

export function proxyFor(address: string): string | undefined {
  const url = new URL(address);
  const stated = setting(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  const exceptions =
    setting("no_proxy")
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (!stated || exceptions.some((entry) => exempts(entry, url))) return undefined;
  const proxy = stated.includes("://") ? stated : `http://${stated}`;
  if (!URL.canParse(proxy)) throw new InputError("HTTPS_PROXY or HTTP_PROXY is not an address");
  // A proxy elsewhere has a loopback of its own.
  return LOOPBACK.test(hostOf(url)) && !LOOPBACK.test(hostOf(new URL(proxy))) ? undefined : proxy;
}

/** Node's own authorities and the company's, in PEM. Undefined where it has named none. */
export async function trustedAuthorities(): Promise<string | undefined> {
  const own = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"].flatMap((name) => {
    const path = process.env[name];
    try {
      return path ? readFileSync(path, "utf8") : [];
    } catch (error) {
      throw new InputError(`${name} names a file that cannot be read (${errorCode(error)})`);
    }
  });
  return own.length > 0 ? [...(await import("node:tls")).rootCertificates, ...own].join("\n") : undefined;
}

let dispatcher: Promise<Dispatcher> | undefined;

/** It chooses by origin, since a redirect may lead from an exempt host to another. */
async function companyDispatcher(): Promise<Dispatcher> {
  const { Agent, Pool, ProxyAgent } = await import("undici");
  const tls = { ca: await trustedAuthorities() };
  const factory = (origin: string | URL): Dispatcher => {
    const uri = proxyFor(String(origin));
    return uri ? new ProxyAgent({ uri, requestTls: tls, proxyTls: tls }) : new Pool(origin, { connect: tls });
  };
  return new Agent({ factory });
}

export async function fetchOutside(address: string, init: RequestInit): Promise<Response> {
  if (!setting("https_proxy") && !setting("http_proxy") && !process.env.SSL_CERT_FILE) return fetch(address, init);
  dispatcher ??= companyDispatcher();
  return fetch(address, Object.assign({}, init, { dispatcher: await dispatcher }));
}

let authoritiesFile: Promise<string | undefined> | undefined;

async function writeAuthorities(): Promise<string | undefined> {
  const authorities = await trustedAuthorities();
  if (!authorities) return undefined;
  const folder = scratchFolder();
  writeFiles(folder, [["ca.pem", authorities]]);
  return join(folder, "ca.pem");
}

/** The variables that make git take the same way to this address. */
export async function gitNetworkEnvironment(address: string): Promise<Record<string, string>> {
  const proxy = (/^https?:/.test(address) && proxyFor(address)) || "";
  authoritiesFile ??= writeAuthorities();
  const file = process.env.GIT_SSL_CAINFO || (await authoritiesFile);
  const direct = proxy ? "" : "*";
  const proxies = { https_proxy: proxy, HTTPS_PROXY: proxy, http_proxy: proxy, no_proxy: direct, NO_PROXY: direct };
  return file ? { ...proxies, GIT_SSL_CAINFO: file, GIT_PROXY_SSL_CAINFO: file } : proxies;
}

/** The seconds that a `Retry-After` header asks for, as a number or a date. */
export function retryAfterSeconds(header: string | null | undefined): number | undefined {
  const seconds = /^[\d.]+$/.test(header ?? "") ? Number(header) : (Date.parse(header ?? "") - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
