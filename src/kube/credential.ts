import { oncePerText } from "./memo.ts";

const NAMED =
  /pass(word|wd|phrase)?(?![a-z])|passw|pwd|secret|token|credential|(api|access|private|signing|encryption|license|master|auth|account)[-_. ]?key|authorization|dsn(?![a-z])|salt(?![a-z])/i;
const NAME_ENDS =
  /(^|_)(PASSWORD|PASSWD|PASS|PASSPHRASE|SECRET|TOKEN|APIKEY|(API|ACCESS|PRIVATE|SECRET|SIGNING|ENCRYPTION)_KEY)$/;
const NAME_POINTS = /(^|_)(EXISTING|USE|ENABLE|DISABLE|REQUIRE|ALLOW|SKIP|TLS|PULL|PUBLIC|PROXY_PASS)(_|$)/;

const KNOWN_FORMATS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /\b(AKIA|ASIA)[A-Z\d]{16}\b/,
  /\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|AIza)[\w-]{16}/,
  /\beyJ[\w-]{8,500}\.eyJ[\w-]{8}/,
  /hooks\.slack\.com\/services\/\w+\/\w+/,
];
const URL_WITH_PASSWORD = /:\/\/[^\s/:@]{0,200}:([^\s/@]{1,200})@/;
/** Logins as database drivers, SQL, Redis, HAProxy, RabbitMQ and chat hooks spell them. */
const SPELLED_LOGINS = [
  /\w[:/][^\s/@:]{1,200}@(?!sha\d)[\w(/]/,
  /\bidentified\s+(with\s+\w+\s+)?by\b/i,
  /auth\s+\S|\badd_?user\s|^\s*user\s.{0,200}\s>\S/im,
  /\/webhooks?\/\w/i,
];
const PLACEHOLDER =
  /^(true|false|yes|no|on|off|none|null|\d{1,5}[a-z]{0,2})$|^[/<%]|^\.\/|\$[({]|^\$[A-Z_]|\{\{|^(vault|file|ref\+\w+|arn|sm|op):/i;

const words = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z\d]+/g, "_")
    .toUpperCase();

export function isCredentialName(name: string): boolean {
  return NAME_ENDS.test(words(name)) && !NAME_POINTS.test(words(name));
}

/** Strict, for findings: `TOKEN_PATH`, `PASSWORD_MIN_LENGTH` and `$(FROM_ELSEWHERE)` are no credentials. */
export function isCredential(name: string, value: string): boolean {
  if (KNOWN_FORMATS.some((format) => format.test(value))) return true;
  const inUrl = URL_WITH_PASSWORD.exec(value)?.[1];
  if (inUrl) return !PLACEHOLDER.test(inUrl);
  return isCredentialName(name) && value.length >= 4 && !/\s/.test(value) && !PLACEHOLDER.test(value);
}

/** Generous, for hiding: a value hidden in vain costs little. */
export const mayNameCredential = oncePerText((name: string): boolean => {
  if (NAMED.test(name) || /^(-[apuPW]|--user)$/.test(name) || /userlist|webhook_?url/i.test(name)) return true;
  return /key|auth|pw|pin/i.test(name) && /(^|_)KEYS?$|(^|_)(AUTH|PW|PIN)(_|$)/.test(words(name));
});

/** As generous, for a value under any name. */
export const mayBeCredential = oncePerText((value: string): boolean => {
  if (NAMED.test(value) || /(^|\s)(-[apu]|--user[ =]) ?\S{4}/.test(value)) return true;
  if (URL_WITH_PASSWORD.test(value) || /\b(bearer|basic) \S|[?&](key|sig|code)=|\$(2[aby]|apr1)\$/i.test(value))
    return true;
  return SPELLED_LOGINS.some((login) => login.test(value)) || looksGenerated(value);
});

/** A known format, or a long word with a digit in it. */
export function looksGenerated(text: string): boolean {
  // Written as {20,}, this overflows the stack on a word of some megabytes.
  const longWords = text.match(/(?<![\w+=])[\w+=]{20}[\w+=]*/g) ?? [];
  return KNOWN_FORMATS.some((format) => format.test(text)) || longWords.some((word) => /\d/.test(word));
}
