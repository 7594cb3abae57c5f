const { spawn } = require('node:child_process');
const { once } = require('node:events');
const readline = require('node:readline');
const { run } = require('./helpers');

/** Runs ecscap against a simulated account in which an assembly is deployed, and returns its output. */
async function deployed(assembly, ...args) {
  const server = spawn(process.env.ECSCAP, ['serve', '--listen', '127.0.0.1:0', assembly.directory ?? assembly], { stdio: ['ignore', 'pipe', 'ignore'] });
  const closed = once(server, 'close');
  try {
    const env = { AWS_EC2_METADATA_DISABLED: 'true' };
    for await (const line of readline.createInterface({ input: server.stdout })) {
      for (const [, name, value] of line.startsWith('export ') ? line.matchAll(/(\w+)=(\S+)/g) : []) env[name] = value;
      if (env.AWS_ENDPOINT_URL && env.AWS_REGION && env.AWS_SECRET_ACCESS_KEY) return run(process.env.ECSCAP, args, { env });
    }
    throw new Error('ecscap serve ended without printing an environment');
  } finally {
    server.kill();
    await closed;
  }
}

function migrate(assembly, ...flags) {
  return deployed(assembly, 'migrate', 'Web', ...flags);
}

module.exports = { deployed, migrate };
