#!/usr/bin/env python3
"""Measures Landfall beside its baselines, on a throwaway control plane that it crowds with 10,000 objects.

    eval "$(demo/install-tools)" && tests/bench/run.py [--large FILE] [--only files|export|cluster|drift]

It needs hyperfine, curl, and GNU time for peak memory. With k9s on the PATH it also times the first rows on the screen.
"""

import argparse
import fcntl
import json
import os
import pty
import select
import shlex
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.dont_write_bytecode = True
import crowd

PROJECT = Path(__file__).resolve().parents[2]
LANDFALL = str(PROJECT / "target/release/landfall")
FORMS = "--forms typed,manifest,kubectl"
READ = "kubectl patch --local --type=merge --patch={} -o json -f"


def seconds(command: str, runs: int = 5, prepare: str | None = None) -> float:
    """The median time of a command."""
    options = ["--prepare", prepare] if prepare else []
    timing = ["hyperfine", "-N", "--warmup=1", f"--runs={runs}", "--style=none", "--export-json=timing.json", *options]
    subprocess.run([*timing, command], check=True, capture_output=True)
    return float(json.loads(Path("timing.json").read_text())["results"][0]["median"])


def megabytes(command: str) -> float:
    subprocess.run(["time", "-f", "%M", "-o", "memory", *shlex.split(command)], check=True, capture_output=True)
    return int(Path("memory").read_text()) / 1024


def row(work: str, ours: float, baseline: float, unit: str = "s") -> None:
    print(f"| {work} | {ours:.4g} {unit} | {baseline:.4g} {unit} | {ours / baseline:.3f} |", flush=True)


def files(large: Path | None) -> None:
    small = PROJECT / "tests/cases/empty-dir-volume.yaml"
    row("convert one small manifest, against kubectl", seconds(f"{LANDFALL} convert -f {small}", 100),
        seconds(f"{READ} {small}", 20))
    if large:
        ours, theirs = f"{LANDFALL} convert {FORMS} -f {large}", f"{READ} {large}"
        row(f"convert {large.stat().st_size / 1e6:.1f} MB, against kubectl", seconds(ours), seconds(theirs))
        row("its peak memory", megabytes(ours), megabytes(theirs), "MB")
    for count in (100, 1000):
        Path(f"{count}.json").write_text(json.dumps(crowd.ROUTES) + crowd.teams(range(count)))
    many, few = (seconds(f"{LANDFALL} convert {FORMS} -f {count}.json") for count in (1000, 100))
    row("convert 100,000 objects, against 10,000", many, few)
    row("merge 20,000 changed keys, against 2,000", merge_changed_keys(20_000), merge_changed_keys(2_000))
    row("label 20,000 colliding names, against 2,000", label_colliding(20_000), label_colliding(2_000))
    row("read back a Secret of 20,000 keys, against 2,000", read_back_secret(20_000), read_back_secret(2_000))
    print(f"| upgrade a root of 2,000 resources | {upgrade(2_000):.3f} s | | |", flush=True)


def config_map(name: str, data: dict[str, str]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}) + "\n"


def merge_changed_keys(count: int) -> float:
    """Every key has changed both on disk and in the input, so each is a conflict."""
    for value in ("base", "input"):
        Path(f"{value}.json").write_text(config_map("large", {f"key-{number}": value for number in range(count)}))
    shutil.rmtree("edited", ignore_errors=True)
    subprocess.run(shlex.split(f"{LANDFALL} convert -f base.json -o edited"), check=True, capture_output=True)
    block = Path("edited/default.tf")
    block.write_text(block.read_text().replace('"base"', '"disk"'))
    convert = f"sh -c '{LANDFALL} convert -f input.json -o merged; test $? = 3'"
    return seconds(convert, prepare="sh -c 'rm -rf merged; cp -r edited merged'")


def read_back_secret(count: int) -> float:
    """The warm-up writes the folder, and each timed run reads it."""
    values = {f"key-{number}": f"Xk7pQ2m9z{number}\nsecond line\n" for number in range(count)}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "large"}, "stringData": values}
    Path("secret.json").write_text(json.dumps(secret))
    return seconds(f"{LANDFALL} convert -f secret.json -o secret-{count}")


def label_colliding(count: int) -> float:
    """The names differ only in dots and dashes, so all want one label."""
    names = ("a" + "a".join(format(number, "015b").replace("0", "-").replace("1", ".")) + "a" for number in range(count))
    Path("alike.json").write_text("".join(config_map(name, {}) for name in names))
    return seconds(f"{LANDFALL} convert -f alike.json")


def upgrade(count: int) -> float:
    """Each resource refers to the one before it, and the state has them all."""
    blocks, resources = [], []
    for number in range(count):
        name = f"map_{number}"
        earlier = f"kubernetes_config_map.map_{number - 1}.id" if number else '"none"'
        data = "".join(f'    key_{key} = "${{{earlier}}}/{key}"\n' for key in range(20))
        blocks.append(f'resource "kubernetes_config_map" "{name}" {{\n  metadata {{ name = "{name}" }}\n'
                      f"  data = {{\n{data}  }}\n}}\n")
        attributes = {"id": f"default/{name}", "metadata": [{"name": name, "namespace": "default"}]}
        resources.append({"mode": "managed", "type": "kubernetes_config_map", "name": name,
                          "provider": 'provider["hashicorp/kubernetes"]', "instances": [{"attributes": attributes}]})
    Path("old").mkdir()
    Path("old/main.tf").write_text("\n".join(blocks))
    Path("old/terraform.tfstate").write_text(json.dumps({"version": 4, "serial": 1, "resources": resources}))
    return seconds(f"{LANDFALL} upgrade new --write", prepare="sh -c 'rm -rf new; cp -r old new'")


def load(manifests: str, deployments: int) -> None:
    subprocess.run(["kubectl", "apply", "--validate=false", "-f", "-"], input=manifests.encode(), check=True,
                   stdout=subprocess.DEVNULL)
    derived = ["kubectl", "get", "replicasets,endpointslices", "-A", "-o", "name"]
    while len(subprocess.check_output(derived).splitlines()) < 2 * deployments:
        time.sleep(5)
    time.sleep(5)


def exports() -> tuple[float, float]:
    """The time of a first export, and of a second into the same folder."""
    command = f"{LANDFALL} export -A {FORMS} -o out"
    return seconds(command, prepare="rm -rf out"), seconds(command)


def curl() -> str:
    """One curl that fetches the crowd's lists in turn, each whole."""
    config = json.loads(Path("kubeconfig").read_text())
    cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
    lists = " ".join(f"--output /dev/null {cluster['server']}{path}" for path in crowd.LISTS)
    return (f"curl --silent --fail --noproxy '*' --cacert {cluster['certificate-authority']} "
            f"--header 'Authorization: Bearer {token}' {lists}")


def verify() -> None:
    teams = [f"team-{number}" for number in range(4)]
    export = f"{LANDFALL} export {FORMS} --layout roots -n {','.join(teams)} --exclude namespaces -o roots"
    subprocess.run(shlex.split(export), check=True, capture_output=True)
    side_by_side = seconds(f"{LANDFALL} verify roots", 3)

    def in_turn(*steps: str) -> float:
        commands = " && ".join(f"terraform -chdir=roots/ns-{team} {step}" for team in teams for step in steps)
        return seconds(f"sh -c '{commands}'", 1)

    row("verify four roots, against the same steps in turn", side_by_side,
        in_turn("init", "plan -out=tfplan", "show -json tfplan"))
    row("the same, against only their plans in turn", side_by_side, in_turn("plan"))


def module() -> None:
    teams = [f"team-{number}" for number in range(20)]
    shared = seconds(f"{LANDFALL} module team {' '.join(teams)} {FORMS} -o shared", prepare="rm -rf shared")
    flat = seconds(f"{LANDFALL} export -n {','.join(teams)} {FORMS} -o flat", prepare="rm -rf flat")
    row("module of 20 environments of 100 objects, against their export", shared, flat)


def coverage() -> str:
    """Writes 50 states that share the crowd between them. Gives the command that holds the cluster against them."""
    listed = subprocess.check_output(shlex.split(f"kubectl get {crowd.KINDS} -A -l team -o json"))
    objects = sorted(json.loads(listed)["items"], key=lambda live: str(live["metadata"]["namespace"]))
    share = len(objects) // 50
    for number in range(50):
        state = crowd.state(objects[number * share:(number + 1) * share])
        Path(f"{number}.tfstate").write_text(json.dumps(state, indent=2))
    return f"{LANDFALL} coverage -A --min 98 " + " ".join(f"--state {number}.tfstate" for number in range(50))


@contextmanager
def on_screen(command: list[str], text: bytes) -> Iterator[tuple[float, int, int]]:
    """Runs a program in a terminal until it shows the text. Gives the seconds that took, its pid and the terminal."""
    terminal, inside = pty.openpty()
    fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("HHHH", 60, 200, 0, 0))
    start, shown = time.monotonic(), b""
    program = subprocess.Popen(["setsid", "--ctty", *command], stdin=inside, stdout=inside, stderr=inside)
    try:
        while text not in shown:
            if not select.select([terminal], [], [], 60)[0]:
                sys.exit(f"{command[0]} never showed {text!r}")
            shown += os.read(terminal, 1 << 16)
        yield time.monotonic() - start, program.pid, terminal
    finally:
        program.kill()
        program.wait()
        os.close(terminal)
        os.close(inside)


def until_shown(command: list[str], text: bytes) -> float:
    times = []
    for _ in range(5):
        with on_screen(command, text) as (took, _, _):
            times.append(took)
    return statistics.median(times)


def idle(command: list[str]) -> None:
    def cpu_seconds() -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def drawn_within(span: float) -> int:
        end, count = time.monotonic() + span, 0
        while select.select([terminal], [], [], max(end - time.monotonic(), 0))[0] and time.monotonic() < end:
            count += len(os.read(terminal, 1 << 16))
        return count

    with on_screen(command, b"app-1") as (_, pid, terminal):
        drawn_within(10)
        before, drawn = cpu_seconds(), drawn_within(20)
        print(f"| idle for 20 s | {drawn} bytes drawn, {(cpu_seconds() - before) * 5:.2f}% of a core | | |", flush=True)


def screens() -> None:
    with socket.socket() as silent:  # accepts connections and never answers
        silent.bind(("127.0.0.1", 0))
        silent.listen()
        config = json.loads(Path("kubeconfig").read_text())
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{silent.getsockname()[1]}"
        Path("silent").write_text(json.dumps(config))
        first_frame = until_shown([LANDFALL, "--kubeconfig=silent"], b"throwaway")
    print(f"| first frame, cluster unreachable | {first_frame * 1000:.0f} ms | | |", flush=True)
    ours = [LANDFALL, "-A", "--open=deployments", "-o", "unsaved"]
    if shutil.which("k9s"):
        Path("k9s").mkdir()
        Path("k9s/config.yaml").write_text("k9s:\n  skipLatestRevCheck: true\n")
        os.environ["K9S_CONFIG_DIR"] = os.environ["K9S_LOGS_DIR"] = str(Path("k9s").absolute())
        k9s = ["k9s", "--readonly", "--splashless", "-A", "--command=deployments"]
        row("first rows of Deployments, against k9s", until_shown(ours, b"app-1"), until_shown(k9s, b"app-1"))
    idle(ours)


def plan() -> None:
    teams = ",".join(f"team-{number}" for number in range(20))
    subprocess.run([*shlex.split(f"{LANDFALL} export {FORMS} -o planned -n"), teams], check=True, capture_output=True)
    subprocess.run(["terraform", "-chdir=planned", "init"], check=True, capture_output=True)
    start = time.monotonic()
    subprocess.run(["terraform", "-chdir=planned", "plan"], check=True, capture_output=True)
    print(f"| Terraform's first plan of 2,000 resources | {time.monotonic() - start:.0f} s | | |", flush=True)


def applied(folder: str, teams: int) -> str:
    """Exports and applies so many teams of 100 objects. Gives the command that holds the state against the cluster."""
    names = ",".join(f"team-{number}" for number in range(teams))
    for command in (f"{LANDFALL} export {FORMS} -o {folder} -n {names}", f"terraform -chdir={folder} init",
                    f"terraform -chdir={folder} apply -auto-approve"):
        subprocess.run(shlex.split(command), check=True, capture_output=True)
    return f"{LANDFALL} diff {folder}"


def drift() -> None:
    with control_plane():
        few, many = seconds(applied("hundred", 1)), seconds(applied("thousand", 10))
        start = time.monotonic()
        subprocess.run(["terraform", "-chdir=thousand", "plan"], check=True, capture_output=True)
        row("diff of 1,000 applied resources, against terraform plan", many, time.monotonic() - start)
        row("the same, against 100", many, few)


@contextmanager
def control_plane() -> Iterator[None]:
    """With ten teams of 100 objects."""
    command = [sys.executable, str(PROJECT / "demo/control-plane"), "."]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as servers:
        if not (servers.stdout and servers.stdout.readline()):
            sys.exit("The control plane did not start.")
        os.environ["KUBECONFIG"] = str(Path("kubeconfig").absolute())
        load(json.dumps(crowd.ROUTES), 0)
        load(crowd.teams(range(10)), 110)
        yield


def cluster(with_the_rest: bool) -> None:
    with control_plane():
        small = exports()
        load(crowd.teams(range(10, 100)), 1100)
        first, second = exports()
        theirs = f"kubectl get {crowd.KINDS} -A -o yaml"
        row("export 10,000 objects, against kubectl get", first, seconds(theirs, 3))
        row("the same, against curl", first, seconds(curl()))
        memory = megabytes(f"{LANDFALL} export -A {FORMS} -o fresh")
        row("its peak memory", memory, megabytes(theirs), "MB")
        covering = coverage()
        row("coverage of 10,000 objects in 50 states, against their export", seconds(covering), first)
        row("its peak memory", megabytes(covering), memory, "MB")
        row("export 10,000 objects, against 1,000", first, small[0])
        row("export them again, against 1,000", second, small[1])
        if with_the_rest:
            module()
            screens()
            verify()
            plan()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=lambda path: Path(path).resolve(), help="a large file of real manifests")
    parser.add_argument("--only", choices=["files", "export", "cluster", "drift"])
    options = parser.parse_args()
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=PROJECT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"KUBECONFIG": os.devnull, "KUBECACHEDIR": f"{scratch}/cache", "TERM": "xterm-256color"}
        print("| Work | Landfall | Baseline | Ratio |\n|---|---|---|---|", flush=True)
        if options.only in (None, "files"):
            files(options.large)
        if options.only in (None, "export", "cluster"):
            cluster(with_the_rest=options.only != "export")
        if options.only in (None, "drift"):
            Path("drift").mkdir()
            os.chdir("drift")
            drift()
        if options.only in (None, "files"):  # last, since it rebuilds the program with the tests' features
            subprocess.run(["cargo", "bench", "--quiet", "--locked", "--bench=frames"], cwd=PROJECT, check=True)


if __name__ == "__main__":
    main()
