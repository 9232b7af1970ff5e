// Loaded into every test process and every Node process that a test starts.
const net = require("node:net");

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|::1)$/;
const { connect } = net.Socket.prototype;

net.Socket.prototype.connect = function guarded(...args) {
  const [target, host] = Array.isArray(args[0]) ? args[0] : args;
  const name = typeof target === "object" ? target.host : typeof host === "string" ? host : undefined;
  if (!name || LOOPBACK.test(name)) return connect.apply(this, args);
  process.nextTick(() => this.destroy(Object.assign(new Error(`${name} is not loopback`), { code: "ENOTLOOPBACK" })));
  return this;
};

// git and Helm are not Node: any other host leads them to a closed local port.
const CLOSED = "http://127.0.0.1:9";
const DIRECT = "127.0.0.1,localhost";
const PROXIES = { http_proxy: CLOSED, https_proxy: CLOSED, HTTP_PROXY: CLOSED, HTTPS_PROXY: CLOSED };
// A test's own proxy, which wants this login, is itself confined to loopback.
const hasOwnProxy = process.env.HTTPS_PROXY?.startsWith("http://robot:canary@127.0.0.1:");
if (!hasOwnProxy) Object.assign(process.env, PROXIES, { no_proxy: DIRECT, NO_PROXY: DIRECT });
process.env.NODE_OPTIONS = `--require ${JSON.stringify(__filename)}`;
