// Starts the command in its arguments as an MCP server, and talks to it with the official client.
// The first line of output lists the tools. Then each line of input is a call, and gets one line
// of output when it ends. Calls may overlap.

import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @typedef {{name: string, arguments: Record<string, unknown>} | {cancel: true}} Order */

const [command = "", ...args] = process.argv.slice(2);
const env = /** @type {Record<string, string>} */ (process.env);
const client = new Client({ name: "orca-viz-tests", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args, env }));

/** @param {unknown} value */
const print = (value) => console.log(JSON.stringify(value));
print(await client.listTools());

let running = new AbortController();
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Order} */
  const order = JSON.parse(line);
  if ("cancel" in order) {
    running.abort();
    running = new AbortController();
  } else {
    client
      .callTool(order, { signal: running.signal })
      .then(print, (error) => print({ failed: String(error) }));
  }
}
await client.close();
