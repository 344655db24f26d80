// Answers each chain of calls on stdin as a fresh reference server would, without a process each.
import { json } from "node:stream/consumers";
import { SequentialThinkingServer } from "@modelcontextprotocol/server-sequential-thinking/dist/lib.js";

process.env.DISABLE_THOUGHT_LOGGING = "true";
const replies = (await json(process.stdin)).map((chain) => {
  const server = new SequentialThinkingServer();
  return chain.map((call) => JSON.parse(server.processThought(call).content[0].text));
});
console.log(JSON.stringify(replies));
