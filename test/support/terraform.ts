// Terraform files for a release of the web chart.
import { webChart } from "./web-chart.ts";

export const release = (body = "", { label = "web", name = '"web"' } = {}) => `resource "helm_release" "${label}" {
  name      = ${name}
  namespace = "shop"
  chart     = "\${path.module}/../charts/web"
${body}
}
`;

export const set = (name, value, type = "set") => `${type} {\n  name = "${name}"\n  value = ${value}\n}`;

export const variable = (name, ...lines) => `variable "${name}" {\n${lines.join("\n")}\n}\n`;

export const withChart = (files) => ({ ...webChart(), ...files });

/** What would keep the check from success even with a stored release. */
export const doubtsOf = ({ unreadPaths, notChecked }) => [
  ...unreadPaths,
  ...notChecked.flatMap(({ reason, rulesOutSuccess }) => (rulesOutSuccess ? reason : [])),
];
