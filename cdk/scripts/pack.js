// Packs the compiled library for npm and as a wheel, into _build/cdk/packages. Equal sources give equal bytes.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { packageVersion } = require('./version');

const [python, projectVersion] = process.argv.slice(2);
const version = packageVersion(projectVersion);
const library = path.join(__dirname, '..');
const build = path.join(library, '../_build/cdk');
const [stage, sources, packages] = ['stage', 'python', 'packages'].map((name) => path.join(build, name));

function copy(name, edit = (text) => text) {
  const target = path.join(stage, name);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, edit(fs.readFileSync(path.join(library, name), 'utf8')));
}

function run(program, args, cwd) {
  execFileSync(program, args, { cwd, stdio: 'pipe', env: { ...process.env, SOURCE_DATE_EPOCH: '946684800' } });
}

process.umask(0o022);
fs.rmSync(build, { recursive: true, force: true });
fs.mkdirSync(packages, { recursive: true });

// The library is compiled as 0.0.0, so that a new version needs no new compilation.
for (const name of ['package.json', '.jsii']) copy(name, (text) => JSON.stringify({ ...JSON.parse(text), version }, null, 2));
for (const name of fs.readdirSync(path.join(library, 'lib'), { recursive: true }).filter((file) => /\.(js|ts)$/.test(file))) {
  copy(path.join('lib', name), (text) => text.replaceAll('version: "0.0.0"', `version: "${version}"`));
}
copy('README.md');
fs.writeFileSync(path.join(stage, 'LICENSE'), fs.readFileSync(path.join(library, '../LICENSE')));
fs.symlinkSync(path.join(library, 'node_modules'), path.join(stage, 'node_modules'));

// By itself jsii-pacmak would install unpinned tools to build the wheel.
run(path.join(library, 'node_modules/.bin/jsii-pacmak'), ['--targets', 'python', '--code-only', '--no-npmignore', '--outdir', build], stage);
// jsii requires a repository's address and the project has none, while PyPI refuses a link that is not a URL.
const setup = path.join(sources, 'setup.py');
fs.writeFileSync(setup, fs.readFileSync(setup, 'utf8').replace(/ *"url": .*\n| *"project_urls": \{[^}]*\},\n/g, ''));
fs.copyFileSync(path.join(stage, 'LICENSE'), path.join(sources, 'LICENSE'));
run(python, ['-c', 'import sys, setuptools.build_meta as backend; backend.build_wheel(sys.argv[1])', packages], sources);
// The wheel holds the npm package, which jsii runs.
fs.copyFileSync(path.join(sources, `src/cdk_ecs_capacity/_jsii/cdk-ecs-capacity@${version}.jsii.tgz`), path.join(packages, `cdk-ecs-capacity-${version}.tgz`));
