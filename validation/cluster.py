"""A study on a Dask cluster whose workers have networks of their own, and of which one is lost halfway.

    unshare --map-root-user --net python -m validation.cluster

It needs Linux with iproute2. Under `unshare` it has a private network, and changes nothing in the machine's.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml
from distributed import Client

from benchmarks.simulated.sizes import matrix_study
from benchmarks.timing import COMMAND, print_table, run_timed
from oncostrata.resources.store import Store

HEAD = "10.0.0.1"
SCHEDULER = f"tcp://{HEAD}:8786"
DASK = [sys.executable, "-m", "dask"]
LOSSES = ("none", "its process is killed", "its link goes down")


def write_study(folder: Path) -> None:
    """Two layers with a panel and a comparison, and a pool of three."""
    matrix_study(folder / "members", patients=150, features=1000, validators=3)
    matrix_study(folder, patients=300, features=1000, layers=2)
    members = [shutil.move(home, folder / "cohorts") for home in sorted(folder.glob("members/cohorts/other*"))]
    for home in (*map(Path, members), folder / "cohorts/trial"):
        keys = yaml.safe_load((home / "cohort.yaml").read_text())
        if not keys.pop("validates", None):
            keys["train"] = {"prognosis": {"panel": 10, "compare": ["ridge", "lasso"]}}
        (home / "cohort.yaml").write_text(yaml.safe_dump(keys))
    (folder / "cohorts/pool").mkdir()
    pool = {"pools": [Path(home).name for home in members], "train": {"prognosis": {}}}
    (folder / "cohorts/pool/cohort.yaml").write_text(yaml.safe_dump(pool))


def contents(study: Path) -> dict[tuple[str, str, str], str]:
    store = Store(study / "store")
    keys = [(link.parent.name, link.name.removeprefix("cohort=")) for link in store.links()]
    return {(*key, name): each.content for key in keys for name, each in store.current(*key).manifest.tables.items()}


def ip(words: str, *, inside: int | None = None) -> None:
    subprocess.run([*(["nsenter", f"--net=/proc/{inside}/ns/net"] if inside else []), "ip", *words.split()], check=True)


def start(stack: ExitStack, *command: str) -> subprocess.Popen[bytes]:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


def start_worker(stack: ExitStack, number: int) -> subprocess.Popen[bytes]:
    holder = start(stack, "unshare", "--net", "sleep", "infinity")
    while psutil.Process(holder.pid).name() != "sleep":
        time.sleep(0.05)
    ip(f"link add link{number} master switch up type veth peer name eth0 netns {holder.pid}")
    for words in (f"address add 10.0.0.{number}/24 dev eth0", "link set eth0 up", "link set lo up"):
        ip(words, inside=holder.pid)
    worker = [*DASK, "worker", SCHEDULER, "--host", f"10.0.0.{number}", "--no-nanny", "--no-dashboard", "--nthreads=1"]
    return start(stack, "nsenter", f"--net=/proc/{holder.pid}/ns/net", *worker)


def run_losing_a_worker(study: Path, loss: str, number: int) -> float:
    (study / "study.yaml").write_text(f"compute: {{scheduler: '{SCHEDULER}'}}")
    with ExitStack() as stack:
        start(stack, *DASK, "scheduler", "--host", HEAD, "--no-dashboard")
        worker, _ = start_worker(stack, number), start_worker(stack, number + 1)
        client = stack.enter_context(Client(SCHEDULER, timeout=60))
        client.wait_for_workers(2, timeout=60)
        began = time.monotonic()
        run = stack.enter_context(subprocess.Popen([*COMMAND, "run", "--study", study], stdout=subprocess.DEVNULL))
        drafts = study / "store/_work/drafts/cross_validation/trial"
        while not (drafts.exists() and all(client.processing().values())):
            assert run.poll() is None, "The workers were never both at the folds"
            time.sleep(0.05)
        if "killed" in loss:
            worker.kill()
        if "link" in loss:
            ip(f"link set link{number} down")
        assert run.wait() == 0
        return time.monotonic() - began


def main() -> None:
    if any(state.isup for state in psutil.net_if_stats().values()):
        sys.exit(__doc__)
    for words in ("link set lo up", "link add switch up type bridge", f"address add {HEAD}/24 dev switch"):
        ip(words)
    with TemporaryDirectory() as folder:
        write_study(local := Path(folder, "local"))
        studies = [shutil.copytree(local, Path(folder, str(number))) for number in range(len(LOSSES))]
        rows = [("no cluster", run_timed([*COMMAND, "run", "--study", local]).seconds, "")]
        expected = contents(local)
        for number, (study, loss) in enumerate(zip(studies, LOSSES, strict=True)):
            seconds, found = run_losing_a_worker(study, loss, 10 * (number + 1)), contents(study)
            rows.append(
                (loss, seconds, f"{sum(found.get(key) == expected[key] for key in expected)} of {len(expected)}")
            )
    print_table("Two workers, on a simulated study", ["the loss of a worker", "seconds", "tables the same"], rows)


if __name__ == "__main__":
    main()
