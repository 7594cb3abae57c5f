/**
 * The packages' version for the project's VERSION. It keeps to what npm and PyPI both take, and jsii can translate: a tag
 * such as v1.2.3 or v1.2.3-rc.1 stays, and anything else is a development version of what comes next.
 */
function packageVersion(version) {
  const match = /^v?(\d+)\.(\d+)\.(\d+)(?:-(alpha|beta|rc)\.?(\d+))?(.*)$/.exec(version);
  if (!match) return '0.0.0-dev.0';
  const [major, minor, patch, , count] = match.slice(1, 6).map(Number);
  const [label, rest] = [match[4], match[6]];
  const described = /^(?:-(\d+)-g[0-9a-f]+)?(?:-dirty)?$/.exec(rest);
  const later = rest !== '' && described ? 1 : 0;
  const base = label ? `${major}.${minor}.${patch}-${label}.${count + later}` : `${major}.${minor}.${patch + later}`;
  return rest === '' ? base : `${base}${label ? '.' : '-'}dev.${Number(described?.[1] ?? 0)}`;
}

module.exports = { packageVersion };
