// Puts this platform's binary in the launcher's place, so that a hook starts it directly.
// It comes from a package that npm has already installed. Nothing is downloaded.

const fs = require("node:fs");
const path = require("node:path");

const name = `notyet-${process.platform}-${process.arch}`;
const program = process.platform === "win32" ? "notyet.exe" : "notyet";

let binary;
try {
  binary = require.resolve(`${name}/bin/${program}`);
} catch {
  console.error(`notyet: the package ${name} is not installed. Either optional dependencies are`);
  console.error("switched off, or there is no build for this platform; then use `cargo install`.");
  process.exit(1);
}

for (const file of new Set([program, "notyet"])) {
  // By way of a new file, since the launcher may be a hard link into a package manager's store.
  const target = path.join(__dirname, "bin", file);
  fs.copyFileSync(binary, `${target}.new`);
  fs.chmodSync(`${target}.new`, 0o755);
  fs.renameSync(`${target}.new`, target);
}
