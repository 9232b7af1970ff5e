import type { Rule } from "../rule.ts";
import { unreadableFiles } from "./data-files.ts";
import { imagesGoingBack } from "./going-back.ts";

export const versionJump: Rule = {
  name: "version-jump",
  errorsMean: "stalls",
  finds:
    "A database that meets files which it cannot open, on a claim that it keeps: PostgreSQL in any other major version; MySQL, MongoDB, Elasticsearch, OpenSearch or RabbitMQ past a series that must not be skipped; any of these, MariaDB, Redis or Valkey in an older format. Also an image that goes back while its chart goes forward, unless the release's values ask for that tag.",
  severity:
    "Error where a stock image starts on the old files. Warning for a custom image or command, and for going back, which may be a revert. Not checked where an init container or a Job seems to convert the files.",
  example: "A chart's new version takes `postgres` from 14 to 17, on the same claim.",
  remedy: "Pin the image, and convert the data in a step of its own.",
  check: unreadableFiles,
  review: imagesGoingBack,
};
