"""Runs the manual's Python examples, and its commands that need no file of the user's."""

import re
import shlex
from importlib.metadata import distribution

import pytest
from matplotlib import pyplot

import metaheur as mh
from folders import ROOT
from metaheur.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": __name__}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
    pyplot.close("all")


def commands(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", " ")
    lines = [shlex.split(line, comments=True) for line in re.findall(r"\bmetaheur (\w.*)", text)]
    return [words for words in lines if not re.search(r"\.(csv|xlsx|data|py)\b", " ".join(words))]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_a_pages_commands_succeed_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        assert main(words) == 0, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_and_the_site_list_every_page():
    names = {page.stem for page in PAGES[1:]} - {"index"}
    assert (
        set(re.findall(r"^\| \[.*\]\(docs/(.*)\.md\)", PAGES[0].read_text("utf-8"), re.M)) == names
    )
    assert names <= set((ROOT / "docs/index.md").read_text("utf-8").split())


def test_the_reference_has_every_public_name_of_the_core():
    page = (ROOT / "docs/reference/metaheur.rst").read_text("utf-8")
    listed = set(re.findall(r"^\.\. (?!module)\w+:: (\w+)", page, re.M))
    assert listed == set(mh.__all__) - {"operators"}


def test_the_reference_has_every_built_in_optimizer():
    entries = distribution("metaheur").entry_points.select(group="metaheur.optimizers")
    ours = {each.value.replace(":", ".") for each in entries if not each.name.startswith("pymoo:")}
    page = (ROOT / "docs/reference/optimizers.rst").read_text("utf-8")
    assert set(re.findall(r"^\.\. auto\w+:: (.*)", page, re.M)) == ours


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    folders = ".", "metaheur", "plugins/metaheur_plugins", "problems/metaheur_problems"
    assert paths
    assert [p for p in paths if not any((ROOT / each / p).exists() for each in folders)] == []
