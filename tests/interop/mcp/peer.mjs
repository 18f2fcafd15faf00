// What make bench compares hacoo with: a server on the official SDK, with no authentication, audit or
// sandbox. It has an echo tool, and with a command line also one that asks that tool over pipes.
import { spawn } from "node:child_process";
import http from "node:http";
import { createInterface } from "node:readline";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const server = new McpServer({ name: "peer", version: "1" });
const say = (text) => ({ content: [{ type: "text", text }] });
server.registerTool("echo", { inputSchema: { text: z.string() } }, ({ text }) => say(text));

const [program, ...args] = process.argv.slice(2);
if (program) {
  const tool = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const waiting = [];
  createInterface({ input: tool.stdout }).on("line", (line) => {
    const [marker, kind, hex] = line.split(" ");
    if (marker === "MARK" && kind !== "progress") waiting.shift()(`${kind} ${Buffer.from(hex, "hex")}`);
  });
  const ask = (request) =>
    new Promise((resolve) => {
      waiting.push(resolve);
      tool.stdin.write(`MARK ${Buffer.from(request).toString("hex")}\n`);
    });
  server.registerTool("ask", { inputSchema: { request: z.string() } }, async ({ request }) =>
    say(await ask(request)),
  );
}

const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "s", enableJsonResponse: true });
await server.connect(transport);
// The SDK is fastest when it is handed the parsed body, as under Express.
const listener = http.createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => transport.handleRequest(request, response, JSON.parse(Buffer.concat(chunks).toString())));
});
listener.listen(0, "127.0.0.1", () => console.log(listener.address().port));
