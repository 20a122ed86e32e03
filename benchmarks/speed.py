"""Time textda beside its peers, as a Markdown table: `TEXTDA_DATA=... python benchmarks/speed.py [CASE...]`.

Run it on an idle machine. Every figure comes from a process of its own, whose peak memory is shown.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from inputs import paragraphs, posts, write_rows, write_task

HERE = Path(__file__).parent
TEXTDA, PLAIN = [Path(sys.executable).with_name("textda")], [sys.executable, HERE / "plain.py"]
# A child inherits its parent's peak memory, so commands start from this small one.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({"seconds": time.perf_counter() - start, "MB": peak, "output": done.stdout}))
"""
Comparison = tuple[str, dict, str, dict | None]


def command(*words: object, runs: int = 1) -> dict:
    """The median run."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, words)]
    return sorted((json.loads(subprocess.check_output(launch)) for _ in range(runs)), key=lambda r: r["seconds"])[
        runs // 2
    ]


def job(name: str, files: tuple[Path, Path]) -> dict:
    run = command(sys.executable, HERE / "jobs.py", name, *files)
    return run | json.loads(run["output"])


def sizes(folder: Path) -> dict[str, tuple[Path, Path]]:
    return {
        "4,000 posts": write_task(folder, posts(), 4_000),
        "100,000 paragraphs": write_task(folder, paragraphs(), 100_000),
    }


def solver(folder: Path) -> Iterator[Comparison]:
    files = write_task(folder, posts(), 800)
    yield "`MMDE.fit`, 800 posts", job("mmde", files), "cvxpy + SCS", job("scs", files)


def scale(folder: Path) -> Iterator[Comparison]:
    small, large = (write_task(folder, paragraphs(), size) for size in (10_000, 100_000))
    yield "`MMDE.fit`, 100,000 paragraphs", job("mmde", large), "itself at 10,000", job("mmde", small)


def shortcuts(folder: Path) -> Iterator[Comparison]:
    files = write_task(folder, paragraphs(), 100_000)
    yield "The same with an exact graph", job("mmde_exact_graph", files), "", None
    yield "The same with `max_iter=3000`", job("mmde_certified", files), "", None


def graph(folder: Path) -> Iterator[Comparison]:
    for size, files in sizes(folder).items():
        yield f"Neighbours, {size}", job("graph", files), "`NearestNeighbors`", job("sklearn_graph", files)


def tsvm(folder: Path) -> Iterator[Comparison]:
    for size, files in sizes(folder).items():
        yield f"`TSVM.fit`, {size}", job("tsvm", files), "`SelfTrainingClassifier`", job("sklearn_self_training", files)


def classifier(folder: Path) -> Iterator[Comparison]:
    for size, files in sizes(folder).items():
        yield f"`fit_predict`, {size}", job("classifier", files), "plain pipeline", job("sklearn_classifier", files)


def adapt(folder: Path) -> Iterator[Comparison]:
    out, tasks = folder / "out.csv", sizes(folder)
    tasks["4,000 posts, 20 classes"] = write_task(folder, posts(), 4_000, two_classes=False)
    command(*TEXTDA, "adapt", *tasks["4,000 posts"], "--out", out)  # compiles the kernels, once for an installation
    for size, files in tasks.items():
        ours = command(*TEXTDA, "adapt", *files, "--out", out)
        yield f"`textda adapt`, {size}", ours, "plain script", command(*PLAIN, "fit", *files, out)


def predict(folder: Path) -> Iterator[Comparison]:
    out, model, pipeline = folder / "out.csv", folder / "textda.model", folder / "plain.pickle"
    files, texts = write_task(folder, posts(), 4_000), [(text,) for text, _ in paragraphs()[:100_000]]
    command(*TEXTDA, "adapt", *files, "--out", out, "--save", model)
    command(*PLAIN, "fit", *files, out, pipeline)
    for copies in (1, 10):
        new = write_rows(folder / "new.csv", texts * copies, ("text",))
        ours, peer = (
            command(*TEXTDA, "predict", model, new, "--out", out),
            command(*PLAIN, "predict", pipeline, new, out),
        )
        yield f"`textda predict`, {len(texts) * copies:,} paragraphs", ours, "plain script", peer


def start(folder: Path) -> Iterator[Comparison]:
    peer = command(sys.executable, "-c", "import sklearn.svm", runs=5)
    yield "`textda --help`", command(*TEXTDA, "--help", runs=5), "`import sklearn.svm`", peer


def rivals(folder: Path) -> Iterator[Comparison]:
    yield "The rivals and SRICA, 4,000 posts", job("rivals", write_task(folder, posts(), 4_000)), "", None


def cell(run: dict) -> str:
    others = [f"{name} {value:.5g}" for name, value in run.items() if name not in ("seconds", "MB", "output")]
    return ", ".join([f"{run['seconds']:.3g} s", f"{run['MB']:,.0f} MB", *others])


if __name__ == "__main__":
    cases = {
        case.__name__: case
        for case in (solver, scale, shortcuts, graph, tsvm, classifier, adapt, predict, start, rivals)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default all of: {', '.join(cases)}")
    print("| Work | textda | Beside | Peer | Peer's time over textda's |\n|---|---|---|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().cases or cases:
            for work, ours, beside, peer in cases[name](Path(folder)):
                ratio = f"{cell(peer)} | {peer['seconds'] / ours['seconds']:.3g}" if peer else " | "
                print(f"| {work} | {cell(ours)} | {beside} | {ratio} |", flush=True)
