// Packs an npm tarball into the folder OUT.
//
//   node pack.mjs OUT TARGET BINARY   the package that holds one platform's binary
//   node pack.mjs OUT                 `notyet`, which depends on all of those; npm keeps the one that fits

import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const PLATFORMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

const here = import.meta.dirname;
const checkout = path.join(here, "../..");
const manifest = fs.readFileSync(path.join(checkout, "Cargo.toml"), "utf8");
const field = (name) => manifest.match(new RegExp(`^${name} = "(.*)"`, "m"))[1];
const common = {
  version: field("version"),
  description: field("description"),
  license: field("license"),
};

function platformPackage(target, binary) {
  const system = { linux: "linux", darwin: "darwin", windows: "win32" }[target.split("-")[2]];
  const cpu = { x86_64: "x64", aarch64: "arm64" }[target.split("-")[0]];
  if (!PLATFORMS.includes(`${system}-${cpu}`)) throw new Error(`no npm package for ${target}`);
  return {
    json: { name: `notyet-${system}-${cpu}`, ...common, os: [system], cpu: [cpu] },
    files: { [system === "win32" ? "bin/notyet.exe" : "bin/notyet"]: binary },
  };
}

function mainPackage() {
  const versions = PLATFORMS.map((platform) => [`notyet-${platform}`, common.version]);
  return {
    json: {
      name: "notyet",
      ...common,
      bin: { notyet: "bin/notyet" },
      engines: { node: ">=26" },
      // Before npm links the command, since on Windows the link depends on what it finds there.
      scripts: { preinstall: "node link.cjs" },
      optionalDependencies: Object.fromEntries(versions),
    },
    files: {
      "bin/notyet": path.join(here, "launcher.sh"),
      "link.cjs": path.join(here, "link.cjs"),
      "README.md": path.join(checkout, "README.md"),
    },
  };
}

const [out, target, binary] = process.argv.slice(2);
const { json, files } = target ? platformPackage(target, binary) : mainPackage();
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) files[licence] = path.join(checkout, licence);

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "notyet-npm-"));
fs.mkdirSync(path.join(folder, "bin"));
for (const [name, source] of Object.entries(files)) {
  fs.copyFileSync(source, path.join(folder, name));
  fs.chmodSync(path.join(folder, name), name.startsWith("bin/") ? 0o755 : 0o644);
}
fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(json, null, 2) + "\n");
const tarball = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
fs.mkdirSync(out, { recursive: true });
fs.copyFileSync(path.join(folder, tarball), path.join(out, tarball));
fs.rmSync(folder, { recursive: true });
