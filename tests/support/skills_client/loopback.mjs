// Loaded before the client, so that a test fails if the client asks any other host for anything.
const realFetch = globalThis.fetch;
globalThis.fetch = (address, options) => {
  if (new URL(address.url ?? address).hostname === "127.0.0.1") return realFetch(address, options);
  console.error(`The client tried to reach ${address}`);
  process.exit(70);
};
