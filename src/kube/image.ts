const HOST = String.raw`(?:[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?)*|\[[a-fA-F\d:]+\])(?::\d+)?`;
const COMPONENT = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const REPOSITORY = new RegExp(`^(?:${HOST}/)?${COMPONENT}(?:/${COMPONENT})*$`);
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128})$/;
const LONGEST_REPOSITORY = 255;

export interface Image {
  repository: string;
  tag?: string;
  digest?: string;
}

export function parseImage(reference: string): Image {
  const [name = "", ...digests] = reference.split("@");
  const colon = name.lastIndexOf(":");
  const hasTag = colon > name.lastIndexOf("/");
  return {
    repository: hasTag ? name.slice(0, colon) : name,
    tag: hasTag ? name.slice(colon + 1) : undefined,
    digest: digests.length > 0 ? digests.join("@") : undefined,
  };
}

/** The part for which the kubelet would refuse the reference. */
export function invalidPartOf(reference: string): keyof Image | undefined {
  const { repository, tag, digest } = parseImage(reference);
  if (repository.length > LONGEST_REPOSITORY || !REPOSITORY.test(repository)) return "repository";
  if (tag !== undefined && !TAG.test(tag)) return "tag";
  return digest !== undefined && !DIGEST.test(digest) ? "digest" : undefined;
}
