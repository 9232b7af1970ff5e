// Asks the registries that the operator names whether they have an image.

import pMap from "p-map";
import * as z from "zod";
import type { ChartRepository } from "../../config/operator.ts";
import { invalidPartOf, parseImage } from "../../kube/image.ts";
import type { ImageAnswer } from "../../model/image-answer.ts";
import type { Login } from "../chart/http.ts";
import { bodyOf } from "../chart/http.ts";
import { OciChart } from "../chart/oci.ts";
import { registryLogin } from "../chart/registry-login.ts";
import { ChartError, InputError, TransientError } from "../errors.ts";

export interface ImagePolicy {
  /** The only registries that are asked. */
  hosts: readonly string[];
  /** The operator's chart repositories that this git repository may use. One on the same host lends its login. */
  configured: ChartRepository[];
  usesOwnLogins?: boolean;
  /** False for an outside author, who must not learn what a private registry holds. */
  mayAsk: boolean;
}

/** A registry answers "not found" for a manifest of a type that was not asked for. */
const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;
const MOST_IMAGES = 50;
const errorsSchema = z.object({ errors: z.array(z.object({ code: z.string() })) });

const canonical = (host: string): string => host.toLowerCase().replace(/^(index|registry-1)\.(?=docker\.io$)/, "");

/** As a container runtime reads it: a first part that is no host belongs to a name on Docker Hub. */
function locate(image: string): { host: string; name: string; reference: string } {
  const { repository, tag = "latest", digest } = parseImage(image);
  const [first = "", ...rest] = repository.split("/");
  const hasHost = rest.length > 0 && (/[.:]/.test(first) || first === "localhost");
  const host = hasHost ? canonical(first) : "docker.io";
  const name = hasHost ? rest.join("/") : repository;
  const isOfficial = host === "docker.io" && !name.includes("/");
  return { host, name: isOfficial ? `library/${name}` : name, reference: digest ?? tag };
}

function repositoriesOn(host: string, { configured }: ImagePolicy): ChartRepository[] {
  return configured.filter(
    ({ url, mirror = url }) => mirror.startsWith("oci://") && canonical(mirror.split("/")[2] ?? "") === host,
  );
}

async function loginFor(host: string, policy: ImagePolicy): Promise<Login | undefined> {
  const repositories = repositoriesOn(host, policy);
  const { username, passwordEnv = "" } = repositories.find((it) => it.username) ?? {};
  if (username) return { username, password: process.env[passwordEnv] ?? "" };
  return policy.usesOwnLogins || repositories.some((it) => it.registryLogin) ? registryLogin(host) : undefined;
}

/** A proxy or a web server also answers 404, but not in a registry's words. */
async function saysNotFound(response: Response): Promise<boolean> {
  const body = await bodyOf(new Response(response.body), { name: "registry answers", mib: 1 });
  try {
    const { errors } = errorsSchema.parse(JSON.parse(body.toString()));
    return errors.some(({ code }) => /^(MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND)$/.test(code));
  } catch {
    return false;
  }
}

async function ask(image: string, policy: ImagePolicy): Promise<ImageAnswer> {
  const { host, name, reference } = locate(image);
  const repositories = repositoriesOn(host, policy);
  const plainHttp = repositories.length > 0 ? repositories.some((it) => it.plainHttp) : LOOPBACK.test(host);
  const registry = new OciChart(`oci://${host}/${name}`, plainHttp, () => loginFor(host, policy));
  try {
    const response = await registry.get(`manifests/${reference}`, MANIFEST_TYPES);
    if (response.status === 404 && (await saysNotFound(response))) return { state: "missing" };
    if (response.status !== 404) await response.body?.cancel();
    return response.ok ? { state: "found" } : { state: "unknown", reason: `its registry answered ${response.status}` };
  } catch (error) {
    const isExpected = error instanceof InputError || error instanceof TransientError || error instanceof ChartError;
    if (!isExpected) throw error;
    return { state: "unknown", reason: error.message };
  }
}

/** Answers only for the images of the registries that may be asked. */
export async function askForImages(images: string[], policy: ImagePolicy): Promise<Map<string, ImageAnswer>> {
  const hosts = policy.hosts.map(canonical);
  const wanted = images.filter((image) => !invalidPartOf(image) && hosts.includes(locate(image).host));
  const answer = async (image: string, index: number): Promise<ImageAnswer> => {
    if (!policy.mayAsk)
      return { state: "unknown", reason: "a maintainer must comment `/drift` before its registry is asked" };
    if (index >= MOST_IMAGES)
      return { state: "unknown", reason: `only ${MOST_IMAGES} images of a release are asked for` };
    return ask(image, policy);
  };
  return new Map(
    await pMap(wanted, async (image, index) => [image, await answer(image, index)] as const, { concurrency: 8 }),
  );
}
