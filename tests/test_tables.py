"""An experiment's tables, in the terminal and in files."""

# ruff: noqa: F811 - fixtures are imported

import json
import shutil
import subprocess
from dataclasses import replace

import pytest
from experiment_files import (
    blob_corpus,
    folder,  # noqa: F401
    read_csv,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from textda.experiment.cell import Cell
from textda.experiment.options import Options
from textda.experiment.plan import make_plan
from textda.experiment.results import Results
from textda.report.experiment.files import write_report
from textda.report.experiment.markup import markdown, terminal_text
from textda.report.experiment.tables import score_table, summary_table
from textda.report.rendering.markdown import escape_markdown
from textda.report.rendering.text import one_line

NAMES = ["=cmd|1", "[bold]<script>", "*50% $x_1$ & #2", "\\input{x}~^", "red\x1b[31m\nline", "新闻 😀", "x" * 300]
LATIN_1 = ["".join(map(chr, range(start, start + 32))) for start in range(32, 256, 32)]


def made_up(folder, labels, domains=2, score=lambda method, repeat: 0.5 + method / 100 + repeat / 1000, extra=""):
    methods = ", ".join(f'{{ name = "svm", label = {json.dumps(label, ensure_ascii=False)} }}' for label in labels)
    text = f'tasks = ["{blob_corpus(folder, domains)}"]\nmethods = [{methods}]\n{extra}'.replace("\x7f", "")
    plan = make_plan(write(folder / "p.toml", text), Options(repeats=3))
    cells = {
        (task.label, method.label, repeat): Cell(accuracy=score(number, repeat), n_features=15)
        for task in plan.tasks
        for number, method in enumerate(plan.methods)
        for repeat in range(3)
    }
    return Results(plan, cells, 0, [])


def texts(row):
    return [entry.text + "*" * entry.best for entry in row]


def test_means_spreads_differences_and_the_best(folder):
    scores = [[0.5, 0.6, 0.7], [0.6, 0.7, 0.8], [0.9, 0.9, 0.9]]
    paper = 'published = [{ label = "paper", source = "A paper.", beside = "svm", scores.d0_to_d1 = 0.99 }]'
    results = made_up(folder, ["svm", "new"], score=lambda method, repeat: scores[method][repeat], extra=paper)
    header, first, _, mean = map(texts, score_table(results).rows)
    assert header == ["task", "source rows", "target rows", "features", "svm", "paper", "new", "ceiling"]
    assert first == ["d0_to_d1", "50", "50", "15", "0.600 (0.100)", "0.990", "0.700 (0.100)*", "0.900 (0.000)"]
    assert mean[4:] == ["0.600", "", "0.700*", "0.900"]
    assert texts(summary_table(results).rows[2]) == ["new", "0.700*", "+0.100", "[+0.100, +0.100]", "2-0"]
    assert "A paper." in markdown(results)


def test_the_lowest_error_is_best(folder):
    results = made_up(folder, ["svm", "new"])
    corpus = results.plan.tasks[0].corpus
    layout = corpus.definition.data.model_copy(update={"targets": ["y"]})
    corpus = replace(corpus, definition=corpus.definition.model_copy(update={"data": layout}))
    plan = replace(results.plan, tasks=[replace(task, corpus=corpus) for task in results.plan.tasks])
    _, baseline, new, _ = map(texts, summary_table(replace(results, plan=plan)).rows)
    assert (baseline[1], new[-1]) == ("0.501*", "0-2")


@pytest.mark.parametrize(("domains", "methods"), [(2, 5), (2, 15), (4, 15), (13, 15)])
def test_tables_fit_a_narrow_terminal_and_lose_nothing(folder, domains, methods):
    results = made_up(folder, ["svm", *(f"shared+mmde+rls n_components={n}" for n in range(1, methods))], domains)
    shown, written = terminal_text(results, 80), markdown(results)
    assert max(map(len, shown.splitlines())) <= 80
    assert len(shown.splitlines()) < 150
    assert all(method.label in shown for method in results.plan.methods)
    assert written.count(" (0.001)") == len(results.plan.tasks) * (methods + 1)


@given(st.text(st.sampled_from("a1 _*`[]()<>&#|$~\\!-+:/;\x1b\n")))
def test_markdown_shows_any_name_as_text(name):
    (inline,) = MarkdownIt().enable("strikethrough").parseInline(escape_markdown(name))
    assert all(token.type == "text" for token in inline.children)
    assert "".join(token.content for token in inline.children) == one_line(name)


def test_names_stay_text(folder):
    results = made_up(folder, ["svm", *NAMES])
    write_report(results, folder)
    assert "\x1b" not in terminal_text(results) + "".join(path.read_text() for path in folder.glob("table.*"))
    page = MarkdownIt().enable("table").render((folder / "table.md").read_text())
    assert all(f">{name}</td>" in page for name in ("=cmd|1", "[bold]&lt;script&gt;"))
    assert read_csv(folder / "results.csv")[3]["method"] == "'=cmd|1"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(folder):
    write_report(made_up(folder, ["svm", *NAMES[:-1], *LATIN_1], domains=8), folder)
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "table.tex"], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
