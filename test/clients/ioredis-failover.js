// Writes through a cluster or a group, while the Go program changes it twice. The
// second argument is "cluster", or a group's name.
import assert from "node:assert/strict";
import { Cluster, Redis } from "ioredis";
import { address, handOver, until } from "./common.js";

const name = process.argv[3];
const client =
  name === "cluster" ? new Cluster([address]) : new Redis({ name, sentinels: [address], failoverDetector: true });
client.on("error", () => {}); // connections are lost on purpose

/** @type {number[]} */
const answered = [];
let writing = true;
const writer = (async () => {
  for (let i = 0; writing; i++) {
    await client.sadd("b", i).then(
      () => answered.push(i),
      () => {},
    );
  }
})();

async function moreWrites() {
  const target = answered.length + 20;
  await until(() => answered.length >= target);
}

await moreWrites();
for (const word of ["first", "second"]) {
  await handOver(word);
  await moreWrites();
}
writing = false;
await writer;

const stored = new Set((await client.smembers("b")).map(Number));
assert.deepEqual(answered.filter((i) => !stored.has(i)), [], "no answered write is lost");
client.disconnect();
