// @ts-check
// Drives a server with the official client SDK. Usage: mcp_client.cjs SESSION-AS-JSON
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

/**
 * @typedef {object} Session
 * @property {string} command
 * @property {string[]} args
 * @property {"legacy" | "auto"} mode Whether to probe with server/discover first.
 * @property {{name: string, arguments: Record<string, unknown>}[]} calls
 */

/** @param {Session} session */
async function main({ command, args, mode, calls }) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command, args }));
  const { tools } = await client.listTools();
  const results = [];
  for (const call of calls) {
    results.push(await client.callTool(call));
  }
  await client.close();
  console.log(JSON.stringify({ tools, results }));
}

main(JSON.parse(process.argv[2]));
