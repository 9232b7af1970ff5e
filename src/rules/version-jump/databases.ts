// What is known of the files that databases keep.

import { parseImage } from "../../kube/image.ts";
import type { Version } from "./versions.ts";
import { isBelow, reaches, versionIn } from "./versions.ts";

export interface Database {
  title: string;
  /** The last part of its images' names. */
  images: RegExp;
  /** Its server, or the script that starts it, as a word of a command. */
  program: RegExp;
  port: number;
  /** The variables that name its data folder, and where its usual images keep that otherwise. */
  variables: string[];
  folders: string[];
  /** How many numbers of a version name a series, whose releases all open each other's files. */
  seriesLength(version: Version): number;
  /** A newer series opens no older one's files. */
  neverConverts?: true;
  /** From `to` on, it opens only files of `from` or later. */
  steps?: { to: Version; from: Version }[];
  /** The versions that brought a new format. Without them, every series may have. */
  formats?: Version[];
  /** The database that it was forked from, and the first version of that whose files it cannot open. */
  fork?: { of: string; until: Version };
  /** It opens more than its makers promise, so a jump is no certain failure. */
  isLenient?: true;
}

/** Each series can be reached only from the one before it. */
const oneByOne = (...series: Version[]): Database["steps"] =>
  series.slice(1).map((to, index) => ({ to, from: series[index] ?? to }));

const twoNumbers = (): number => 2;

const DATABASES: Database[] = [
  {
    // https://www.postgresql.org/docs/16/upgrading.html
    title: "PostgreSQL",
    images: /^(postgres(ql)?(-repmgr|-\d+(-\w+)?)?|postgis|pgvector|pgvecto-rs|vchord-postgres|timescaledb(-ha)?)$/,
    program: /^(postgres|postmaster|run-postgresql)$/,
    port: 5432,
    variables: ["PGDATA", "POSTGRESQL_DATA_DIR"],
    folders: ["/var/lib/postgresql/data", "/bitnami/postgresql/data", "/var/lib/pgsql/data", "/home/postgres/pgdata"],
    seriesLength: ([major = 0]) => (major < 10 ? 2 : 1),
    neverConverts: true,
  },
  {
    // https://dev.mysql.com/doc/refman/9.0/en/upgrade-paths.html, and downgrading.html beside it
    title: "MySQL",
    images: /^(mysql(-server)?|percona(-server)?)$/,
    program: /^mysqld(_safe)?$/,
    port: 3306,
    variables: ["MYSQL_DATA_DIR"],
    folders: ["/var/lib/mysql", "/bitnami/mysql/data"],
    seriesLength: twoNumbers,
    steps: [
      { to: [8, 0], from: [5, 7] },
      { to: [8, 1], from: [8, 0] },
      { to: [9, 0], from: [8, 4] },
    ],
  },
  {
    // https://mariadb.com/kb/en/downgrading-between-major-versions-of-mariadb
    // https://mariadb.com/kb/en/upgrading-between-major-mariadb-versions
    title: "MariaDB",
    images: /^mariadb(-galera)?$/,
    program: /^(mariadbd|mysqld)([-_]safe)?$/,
    port: 3306,
    variables: ["MARIADB_DATA_DIR"],
    folders: ["/var/lib/mysql", "/bitnami/mariadb/data"],
    seriesLength: twoNumbers,
    fork: { of: "MySQL", until: [8, 0] },
  },
  {
    // https://www.mongodb.com/docs/v8.3/release-notes/7.0-upgrade-standalone/, and its like for each series
    title: "MongoDB",
    images: /^(mongo|mongodb(-sharded|-(community|enterprise)-server)?|percona-server-mongodb)$/,
    program: /^mongod$/,
    port: 27017,
    variables: ["MONGODB_DATA_DIR"],
    folders: ["/data/db", "/bitnami/mongodb/data"],
    seriesLength: twoNumbers,
    steps: oneByOne([3, 4], [3, 6], [4, 0], [4, 2], [4, 4], [5, 0], [6, 0], [7, 0], [8, 0]),
  },
  {
    // `upgradeToCurrentVersion` in NodeMetadata.java of elastic/elasticsearch
    title: "Elasticsearch",
    images: /^elasticsearch(-oss)?$/,
    program: /^(elasticsearch|eswrapper)$/,
    port: 9200,
    variables: ["path.data"],
    folders: ["/usr/share/elasticsearch/data", "/bitnami/elasticsearch/data"],
    seriesLength: twoNumbers,
    steps: [
      { to: [7, 0], from: [6, 0] },
      { to: [8, 0], from: [7, 17] },
      { to: [9, 0], from: [8, 18] },
      { to: [9, 1], from: [8, 19] },
    ],
  },
  {
    // `upgradeToCurrentVersion` in NodeMetadata.java of opensearch-project/OpenSearch
    title: "OpenSearch",
    images: /^opensearch$/,
    program: /^opensearch$/,
    port: 9200,
    variables: ["path.data"],
    folders: ["/usr/share/opensearch/data", "/bitnami/opensearch/data"],
    seriesLength: twoNumbers,
    steps: [{ to: [3, 0], from: [2, 0] }],
  },
  {
    // `RDB_VERSION` in src/rdb.h of redis/redis, above which rdb.c refuses a file
    title: "Redis",
    images: /^redis(-cluster)?$/,
    program: /^redis-server$/,
    port: 6379,
    variables: ["REDIS_DATA_DIR"],
    folders: ["/data", "/bitnami/redis/data"],
    seriesLength: twoNumbers,
    formats: [
      [5, 0],
      [7, 0],
      [7, 2],
      [7, 4],
    ],
    isLenient: true,
  },
  {
    // `RDB_VERSION_MAP` in src/rdb.h of valkey-io/valkey
    title: "Valkey",
    images: /^valkey(-cluster)?$/,
    program: /^(valkey|redis)-server$/,
    port: 6379,
    variables: ["VALKEY_DATA_DIR"],
    folders: ["/data", "/bitnami/valkey/data"],
    seriesLength: twoNumbers,
    formats: [
      [9, 0],
      [9, 2],
      [10, 0],
    ],
    fork: { of: "Redis", until: [7, 4] },
    isLenient: true,
  },
  {
    // docs/upgrade.md of rabbitmq/rabbitmq-website
    title: "RabbitMQ",
    images: /^rabbitmq$/,
    program: /^rabbitmq-server$/,
    port: 5672,
    variables: ["RABBITMQ_MNESIA_BASE"],
    folders: ["/var/lib/rabbitmq/mnesia", "/bitnami/rabbitmq/mnesia", "/opt/bitnami/rabbitmq/.rabbitmq/mnesia"],
    seriesLength: twoNumbers,
    steps: oneByOne([3, 10], [3, 11], [3, 12], [3, 13], [4, 0]),
    isLenient: true,
  },
];

export interface DatabaseImage {
  database: Database;
  series: Version;
  /** Its makers' or a well-known packager's, which starts on the files as it finds them. */
  isStock: boolean;
}

const STOCK =
  /^((docker\.io\/)?[\w-]+|(.+\/)?(library|bitnami(legacy)?|postgis|pgvector|elasticsearch|opensearchproject)\/[\w-]+)$/;

function versionOf(name: string, tag: string): Version | undefined {
  // An image of an extension has that one's version first, and PostgreSQL's after `pg`.
  const ofPostgres = /(?:^|[-_])pg(\d+)/.exec(tag)?.[1] ?? /^postgresql-(\d+)/.exec(name)?.[1];
  if (ofPostgres) return versionIn(ofPostgres);
  return /^(pgvecto|vchord|timescale)/.test(name) ? undefined : versionIn(tag);
}

export function databaseIn(image: string): DatabaseImage | undefined {
  const { repository, tag = "" } = parseImage(image);
  const name = repository.slice(repository.lastIndexOf("/") + 1);
  const database = DATABASES.find(({ images }) => images.test(name));
  const version = database && versionOf(name, tag);
  if (!database || !version) return undefined;
  return { database, series: version.slice(0, database.seriesLength(version)), isStock: STOCK.test(repository) };
}

export type Jump = { kind: "back" | "unconverted" | "fork" } | { kind: "skips"; needs: Version };

/** Why `next` cannot open what `old` wrote. */
export function jumpBetween(old: DatabaseImage, next: DatabaseImage): Jump | undefined {
  const { fork, formats, neverConverts, steps = [] } = next.database;
  if (old.database !== next.database) {
    return fork?.of === old.database.title && reaches(old.series, fork.until) ? { kind: "fork" } : undefined;
  }
  if (isBelow(next.series, old.series)) {
    const losesFormat = formats?.some((format) => reaches(old.series, format) && isBelow(next.series, format)) ?? true;
    return losesFormat ? { kind: "back" } : undefined;
  }
  if (neverConverts) return isBelow(old.series, next.series) ? { kind: "unconverted" } : undefined;
  const skipped = steps.find(({ to, from }) => reaches(next.series, to) && isBelow(old.series, from));
  return skipped && { kind: "skips", needs: skipped.from };
}
