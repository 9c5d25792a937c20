"""Plots, tables and pages of runs and studies, and the commands that write them."""

import base64
import csv
import io
import json
import re
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib import pyplot
from matplotlib.text import Text

import metaheur as mh
from metaheur.cli import main
from metaheur.reports.escapes import for_latex, for_markdown, for_spreadsheet

HOSTILE = ["<script>alert(1)</script>", "=cmd|'/c calc'!A1", r"_$\frac{$ 50% 名", "\x1b[2J[x]"]


class Read(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.words, self.sources = set(), [], []
        self.feed(text)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words.append(data)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def hostile():
    optimizers = dict(zip(HOSTILE, ["ga", "random", "de", "nsga2"], strict=True))
    return mh.compare(
        {HOSTILE[0]: "sphere", HOSTILE[2]: "pymoo:zdt1"}, optimizers, seeds=3, budget=200
    )


def test_a_page_is_self_contained_and_keeps_names_as_text(hostile, tmp_path):
    hostile.report("page.html")
    page = Read((tmp_path / "page.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert all(name.replace("\x1b", r"\x1b") in page.text for name in HOSTILE)
    assert page.text.index(hostile.verdict[:20]) < page.text.index("Ranking")
    assert f"metaheur {mh.__version__}" in page.text
    assert len(page.sources) == 6
    for source in page.sources:
        drawing = ElementTree.fromstring(
            base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        )
        assert HOSTILE[2] in " ".join(drawing.itertext())
    assert pyplot.get_fignums() == []


def test_tables_and_the_terminal_keep_names_as_text(hostile):
    rows = list(csv.reader(io.StringIO(hostile.table("summary", "csv"))))
    assert [row[1] for row in rows[1:5]] == [HOSTILE[0], f"'{HOSTILE[1]}", *HOSTILE[2:]]
    assert float(rows[1][4]) == hostile.summary()["median"][0]
    markdown = Read(MarkdownIt("commonmark").enable("table").render(hostile.table("ranks")))
    assert set(HOSTILE[:3]) <= set(markdown.words)
    assert r"\_\$\textbackslash{}frac\{\$ 50\% 名" in hostile.table("overview", "latex")
    assert "\x1b" not in str(hostile)
    assert "script" not in Read(hostile._repr_html_()).tags


@given(st.text("ab1 \\`*_[]()<>|&~$#!;", min_size=1).filter(str.strip))
def test_markdown_shows_any_name_as_it_was_given(text):
    table = f"| h |\n|---|\n| {for_markdown(text)} |"
    words = Read(MarkdownIt("commonmark").enable("table").render(table)).words
    assert [each for each in words if each != "\n"] == ["h", " ".join(text.split())]


def test_latex_spells_greek_and_makes_no_ligature():
    assert for_latex("(μ+λ)--Ω!`") == (
        r"(\ensuremath{\mu}+\ensuremath{\lambda})-{}-\ensuremath{\Omega}!\textasciigrave{}"
    )


@pytest.mark.filterwarnings("error:Glyph")
def test_a_letter_that_the_default_font_lacks_is_drawn_from_another():
    # Of Matplotlib's own fonts, only the STIX ones have this kana.
    study = mh.compare("sphere", {"の": "ga", "other": "random"}, budget=20, seeds=2)
    figure = study.plot_convergence()
    figure.savefig(io.BytesIO())
    (named,) = (each for each in figure.findobj(Text) if each.get_text() == "の")
    assert len(named.get_fontfamily()) == 2
    pyplot.close(figure)


@given(st.text("a \\{}$&#^_~%\n"))
def test_latex_gets_no_special_character_of_a_name(text):
    assert not set(re.sub(r"\\text[a-z]+\{\}|\\[{}$&#_%]", "", for_latex(text))) - set("a ")


@pytest.mark.parametrize("text", ["+", "-", "-1.5", "+3", "-1e-5", "-1,5", "-12%", "+/-", "a=b"])
def test_numbers_and_signs_stay_as_they_are_in_a_spreadsheet(text):
    assert for_spreadsheet(text) == text


@pytest.mark.parametrize("text", ["=1+1", "-1+A1", "+SUM(A1)", "@A1", " =A1", "\t=A1", "-1\n=A1"])
def test_a_formula_becomes_text_in_a_spreadsheet(text):
    assert for_spreadsheet(text) == f"'{text}"


def test_the_curves_end_at_the_medians_and_the_best_reaches_every_target():
    study = mh.compare(["onemax"], ["local", "random"], seeds=5, budget=3000)
    medians = study.summary()["median"].tolist()
    lines = study.plot_convergence().axes[0].lines
    assert [line.get_xydata()[-1].tolist() for line in lines] == [[3000, m] for m in medians]
    best, worst = (line.get_ydata() for line in study.plot_targets().axes[0].lines)
    assert (np.diff(best) >= 0).all()
    assert best[-1] == 1 > 0.5 > worst[-1]


def test_a_result_draws_its_history_or_its_front_and_reads_well_in_a_notebook():
    space = mh.Space(x=mh.Real(-1, 1), tag=mh.Categorical(HOSTILE[:1]))
    result = mh.minimize(lambda p: p["x"] ** 2, space, budget=50, seed=0)
    assert result.plot().axes[0].lines[0].get_xydata()[-1].tolist() == [50, result.value]
    shown = Read(result._repr_html_())
    assert "script" not in shown.tags
    assert f"{result.value:.6g}" in shown.text
    several = mh.optimize("pymoo:zdt1", budget=200, seed=0)
    np.testing.assert_equal(several.plot().axes[0].lines[0].get_xydata(), several.front.values)


def test_compare_writes_json_a_page_tables_and_a_journal_that_gives_the_same_page(capsys, tmp_path):
    line = "compare tsp,sphere[size=2] --optimizers ga[population=10,elite=1],random -p size=6 "
    line += "--seeds 3 --seed 5 --budget 60 --json --journal s.db --report a.html --export out"
    assert main(line.split()) == 0
    runs = json.loads(capsys.readouterr().out)["runs"]
    optimizer = mh.optimizer("ga", population=10, elite=1)
    assert (
        runs[0]["value"]
        == mh.optimize(mh.problem("tsp", size=6), optimizer, budget=60, seed=5).value
    )
    assert [len(run["x"]) for run in runs[:4]] == [6, 6, 2, 2]
    assert {each.suffix for each in (tmp_path / "out").iterdir()} == {".csv", ".md", ".tex", ".pdf"}
    assert main(["report", "s.db"]) == 0
    assert (tmp_path / "s.html").read_text() == (tmp_path / "a.html").read_text()


def test_a_run_and_its_journal_each_give_a_page_with_the_answer_and_the_seed(capsys, tmp_path):
    assert main("run sphere --budget 50 --journal r.db --report a.html --json".split()) == 0  # noqa: SIM905
    result = json.loads(capsys.readouterr().out)
    assert main(["report", "r.db", "--out", "b.html"]) == 0
    for name in ("a.html", "b.html"):
        page = Read((tmp_path / name).read_text())
        assert f"Best value {result['value']:.6g}." in page.text
        assert f"seed {result['seed']}" in page.text
        assert np.__version__ in page.text


@pytest.mark.parametrize("objectives", [1, 2])
def test_a_problem_with_no_feasible_point_still_has_its_page(objectives, tmp_path):
    options = {"objectives": objectives, "constraints": lambda x: 1 + x[0], "budget": 300}
    never = mh.problem(lambda x: x[:objectives], encoding=mh.Real(0, 1, size=2), **options)
    mh.compare([never], ["ga", "random"], seeds=2).report("page.html")
    assert "found no feasible point" in (tmp_path / "page.html").read_text("utf-8")


def test_a_file_never_gets_another_files_neighbour(tmp_path, capsys):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "twin_model.py").write_text(f"NAME = {folder!r}")
        (tmp_path / folder / "twin.py").write_text(
            "from twin_model import NAME\ndef p(): return 'sphere'"
        )
    assert main(["compare", "a/twin.py:p", "b/twin.py:p", "--optimizers", "ga,de"]) == 2
    assert "imports 'twin_model', which would be" in capsys.readouterr().err


def test_the_page_of_several_objectives_lists_both_ends_of_the_front(capsys, tmp_path):
    assert main(["run", "pymoo:dtlz2", "--budget", "200", "--report", "a.html", "--json"]) == 0
    values = json.loads(capsys.readouterr().out)["front"]["values"]
    page = Read((tmp_path / "a.html").read_text())
    assert {f"{each:.5g}" for each in values[0] + values[-1]} <= {w.strip() for w in page.words}


OWN = """
import dataclasses
import metaheur as mh
from neighbour_of_own import CENTRE

def objective(x):
    return abs(x - CENTRE)

problem = mh.problem(objective, encoding=mh.Integer(0, 9), budget=10)

@dataclasses.dataclass
class Sized:
    size: int = 2
    directions = ("maximize",)
    budget = 10
    encoding = property(lambda self: mh.Binary(self.size))
    def evaluate(self, bits, context):
        return mh.Evaluation(bits.sum(axis=1))

class Sampler:
    def search(self, task, rng):
        yield task.encoding.sample(5, rng)
"""


@pytest.mark.parametrize("file", ["own_problems.py", "random.py"])
def test_a_users_file_gives_problems_and_optimizers_also_on_workers(file, tmp_path, capsys):
    (tmp_path / file).write_text(OWN)
    (tmp_path / "neighbour_of_own.py").write_text("CENTRE = 7")
    sys.modules.pop("neighbour_of_own", None)
    assert main(["run", f"{file}:problem", "--optimizer", "exhaustive", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["x"] == 7
    line = f"compare {file}:problem {file}:Sized -p size=3 --optimizers exhaustive {file}:Sampler"
    assert main([*line.split(), "--seeds", "1", "--workers", "1", "--json"]) == 0
    runs = json.loads(capsys.readouterr().out)["runs"]
    assert [run["value"] for run in runs[::2]] == [0, 3]
    assert [run["evaluations"] for run in runs[1::2]] == [5, 5]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("run mine.py", "as in mine.py:problem"),
        ("run gone.py:problem", "no file 'gone.py'"),
        ("run mine.py:objectiv", "did you mean 'objective'"),
        ("run mine.py:objective", "metaheur.problem(objective, encoding=...)"),
        ("run broken.py:x", "broken.py fails at line 2: ZeroDivisionError"),
        ("run sphere --journal a.db --report a.db", "would replace"),
        ("compare sphere --optimizers ga,de --report gone/a.html", "no folder"),
        ("compare sphere tsp --optimizers ga,de -p sise=3", "did you mean 'size'"),
        ("compare --optimizers ga de", "name the problems"),
        ("report mine.py", "is not a journal or a"),
        ("report gone.db", "no file"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(line, says, tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def objective(x): return x")
    (tmp_path / "broken.py").write_text("\n1 / 0")
    assert main(line.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert says in message
    assert not [*tmp_path.glob("*.html"), *tmp_path.glob("*.db")]
