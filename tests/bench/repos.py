"""Source-like git repositories of a given size, the same on every run."""

import math
import random
import subprocess
from pathlib import Path

BATCH = 40_000
TOPS = ["src", "lib", "app", "web", "tests", "docs"]
EXTENSIONS = ["rs", "rs", "rs", "ts", "ts", "ts", "py", "py", "md", "json"]
IGNORED = (
    "node_modules/ target/ dist/ build/ coverage/ .venv/ __pycache__/ *.pyc *.log *.tmp *.o *.swp "
    ".DS_Store .env .env.* .idea/ /out **/generated/*.bin !keep.log *.egg-info/"
)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make(root: Path, files: int, env: dict[str, str], mean_lines: int = 100) -> None:
    """Ten files a directory, six directories a parent, and a fifth as many ignored files."""
    rng = random.Random(files)
    lines = [f"    let value_{n} = source.read({rng.randrange(10**6)});\n" for n in range(4000)]
    directories = list(TOPS)
    while len(directories) * 10 < files:
        directories.append(f"{directories[len(directories) // 6 - 1]}/part{len(directories)}")
    for n in range(files):
        length = 1 + min(3000, int(rng.lognormvariate(math.log(mean_lines) - 0.5, 1)))
        old_call = "    LegacyApi.call();\n" if n % 50 == 0 else ""
        name = f"{directories[n % len(directories)]}/file_{n}.{rng.choice(EXTENSIONS)}"
        write(root / name, f"// {n}\n{old_call}" + "".join(rng.choices(lines, k=length)))
    for n in range(files // 5):
        write(root / f"node_modules/package{n // 20}/m{n}.js", lines[n % len(lines)])
    for directory in directories[49::50]:
        write(root / directory / ".gitignore", "*.local\ncache/\n")
    write(root / ".gitignore", "\n".join(IGNORED.split()) + "\n")
    write(root / "Cargo.toml", '[package]\nname = "bench"\nversion = "0.1.0"\n')
    write(root / "src/main.rs", "fn main() {}\n\n#[test]\nfn runs() {\n    assert!(true);\n}\n")
    commit_all(root, env)


def commit_all(root: Path, env: dict[str, str]) -> None:
    def git(command: str, stdin: str = "") -> str:
        words = ["git", *command.split()]
        return subprocess.check_output(words, cwd=root, env=env, input=stdin, text=True)

    git("init -q")
    names = git("ls-files --others --exclude-standard").splitlines(keepends=True)
    # A threshold of one byte sends every blob straight into a pack, at a cost that is quadratic
    # in the size of the batch.
    for start in range(0, len(names), BATCH):
        batch = "".join(names[start : start + BATCH])
        git("-c core.bigFileThreshold=1 -c core.compression=1 update-index --add --stdin", batch)
    git("commit -qm start")
