// An admission webhook that lets everything pass. usage: node webhook.cjs PORT
const { readFileSync } = require("node:fs");
const { createServer } = require("node:https");
const { json } = require("node:stream/consumers");

const identity = { key: readFileSync("webhook.key"), cert: readFileSync("webhook.crt") };
createServer(identity, async (request, reply) => {
  const { apiVersion, kind, request: review } = await json(request);
  reply.setHeader("Content-Type", "application/json");
  reply.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true } }));
}).listen(process.argv[2], "127.0.0.1");
