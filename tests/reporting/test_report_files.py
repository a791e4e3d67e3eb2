"""A report, and --details, change only the files that they wrote."""

import hashlib
import resource
import shutil

import pytest

from audio_interference.reporting.ownership import LEDGER, ReportFolder
from tests.support.planted import KNOWN_EFFECT, sums
from tests.support.scripts import ROOT, read_rows, refusal, run, write_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    grid = ["--models", KNOWN_EFFECT, "--tasks", sums(folder / "sums.jsonl", 12), "--conditions", "filler"]
    run("sweep.py", *grid, "--output_dir", folder / "out")
    return folder / "out"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def report_of(results):
    return {name: content for name, content in files(results).items() if ".json" not in name}


def report(results, folder, **options):
    return run("report.py", "--input_dir", results, "--output_dir", folder, **options).stdout


def released(release, folder):
    """A report as that release wrote it, of the task `my sums`."""
    shutil.unpack_archive(ROOT / "tests/data/reports" / f"{release}.tar.gz", folder, filter="data")
    return folder


def append(path, content=b"% mine\n"):
    path.write_bytes(path.read_bytes() + content)
    return path.read_bytes()


def test_the_users_files_and_links_stay_and_the_new_ones_are_named(results, tmp_path):
    paper = tmp_path / "paper"
    (paper / "figures").mkdir(parents=True)
    taken = ["summary.tex", "summary.new.tex", "summary.csv", "report.html", "figures/accuracy.png"]
    own = {name: f"my {name}".encode() for name in [*taken, "figures/models.pdf", "table_1.tex"]}
    for name, content in own.items():
        (paper / name).write_bytes(content)
    (paper / "summary.md").symlink_to(tmp_path / "nowhere")
    (paper / "table_sums.tex").symlink_to(paper / "table_1.tex")
    (paper / "table_sums.md").mkdir()
    *_, remark, last = report(results, paper).splitlines()
    written, usual = files(paper), report_of(results)
    assert own.items() <= written.items() and not (tmp_path / "nowhere").exists()
    assert (paper / "summary.md").is_symlink() and (paper / "table_sums.tex").is_symlink()
    assert last == f"Report: {paper}/report.new.html"
    for name in (
        "summary.new2.tex",
        "summary.new.csv",
        "summary.new.md",
        "table_sums.new.md",
        "figures/accuracy.new.png",
    ):
        assert written[name] == usual[name.replace(".new2", "").replace(".new", "")]
        assert name in remark and name.encode() in written["report.new.html"]
    report(results, paper)
    assert files(paper) == written


def test_a_sweep_ends_with_a_report_and_an_edit_stays_until_it_is_moved(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "out")
    edited = append(folder / "table_sums.tex")
    shutil.rmtree(folder / "figures")
    (folder / "figures").write_text("a list of figures")
    grid = ["--models", KNOWN_EFFECT, "--tasks", results.parent / "sums.jsonl", "--conditions", "filler", "silence"]
    assert "table_sums.new.tex" in run("sweep.py", *grid, "--output_dir", folder).stdout.splitlines()[-2]
    assert (folder / "table_sums.tex").read_bytes() == edited
    assert all("silence" in (folder / name).read_text() for name in ("table_sums.new.tex", "table_sums.md"))
    assert (folder / "figures.new/accuracy.pdf").exists()
    for name in "table_sums.tex", "figures":
        (folder / name).unlink()
    report(folder, folder)
    assert "silence" in (folder / "table_sums.tex").read_text() and not list(folder.rglob("*.new*"))


def test_our_stale_files_go_unless_they_were_edited(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "out")
    edited = append(folder / "table_sums.tex")
    (folder / "known_effect/filler_sums.jsonl").unlink()
    assert "table_sums.tex" in report(folder, folder).splitlines()[-2]
    left = report_of(folder)
    assert left.keys() == {LEDGER, "report.html", "summary.csv", "summary.md", "summary.tex", "table_sums.tex"}
    assert left["table_sums.tex"] == edited


@pytest.mark.parametrize("release", ["9b4918c", "583493b"])
def test_a_released_report_is_replaced_whole(results, tmp_path, release):
    report(results, released(release, tmp_path))
    assert files(tmp_path) == report_of(results)


@pytest.mark.parametrize("release", ["9b4918c", "583493b"])
def test_edits_and_copies_of_a_released_report_stay(results, tmp_path, release):
    from matplotlib.figure import Figure

    released(release, tmp_path)
    tables = [*tmp_path.glob("summary.*"), *tmp_path.glob("table_*")]
    mine = [shutil.copy(path, tmp_path / f"table_final{path.suffix}") for path in tmp_path.glob("table_*")]
    for path in tables:
        path.write_bytes(path.read_bytes().replace(b"Accuracy", b"Acc.").replace(b"\r\n", b",note\r\n"))
    for name in "accuracy.pdf", "influence_rate.png":
        Figure().savefig(tmp_path / "figures" / name)
        mine.append(tmp_path / "figures" / name)
    before = {path: path.read_bytes() for path in [*tables, *mine]}
    report(results, tmp_path)
    assert {path: path.read_bytes() for path in before} == before
    assert (tmp_path / "report.html").exists() and not (tmp_path / "report.new.html").exists()


def test_a_full_disk_leaves_the_earlier_report_and_the_next_try_replaces_it(results, tmp_path):
    def room_for_all_but_the_page():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(usual["report.html"]) - 1,) * 2)

    usual, before = report_of(results), files(released("583493b", tmp_path))
    report(results, tmp_path, preexec_fn=room_for_all_but_the_page, status=1)
    assert {name: content for name, content in files(tmp_path).items() if name != LEDGER} == before
    report(results, tmp_path)
    assert files(tmp_path) == usual


def test_a_stop_between_two_files_leaves_both_known_as_ours(tmp_path, monkeypatch):
    def save(version):
        folder = ReportFolder(tmp_path)
        assert [folder.add(name, version) for name in names] == names
        folder.save()

    def replace_until_stopped(scratch, path):
        if path.name == names[0]:
            raise KeyboardInterrupt
        scratch.rename(path)

    names = ["summary.md", "summary.tex"]
    save("first")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("pathlib.Path.replace", replace_until_stopped)
        save("second")
    assert [(tmp_path / name).read_text() for name in names] == ["first", "second"]
    save("third")
    assert (tmp_path / LEDGER).read_text().split() == [
        word for name in names for word in (hashlib.sha256(b"third").hexdigest(), name)
    ]


def test_details_replace_only_earlier_details(results, tmp_path):
    baseline, path = results / "known_effect/sums.jsonl", tmp_path / "details"
    evaluate = ["evaluate.py", "--input_path", baseline, "--details"]
    compare = ["influence_rate.py", "--input_path", baseline.with_name("filler_sums.jsonl"), "--target_path", baseline]
    path.touch()
    run(*compare, "--control_path", baseline.with_name("control_sums.jsonl"), "--details", path)
    run(*evaluate, path)
    rows = read_rows(path)
    assert len(rows) == 12 and "flipped" not in rows[0]
    assert len(run(*evaluate, "/dev/stdout").stdout.splitlines()) == 13
    (tmp_path / "notes").write_text("My notes\n")
    (tmp_path / "link").symlink_to("notes")
    write_rows(path, [*rows[:-1], rows[-1] | {"note": "misread"}])
    before = files(tmp_path)
    for name in before:
        assert str(tmp_path / name) in refusal(*evaluate, tmp_path / name)
    refusal(*compare, "--details", tmp_path / "notes")
    assert files(tmp_path) == before


def test_a_question_never_counts_twice(results, tmp_path):
    rows = read_rows(results / "known_effect/sums.jsonl")
    joined = write_rows(tmp_path / "joined.jsonl", rows + rows[:3])
    assert "line 13" in refusal("evaluate.py", "--input_path", joined)
    write_rows(tmp_path / "sums.jsonl", rows)
    assert "joined.jsonl is left out" in run("report.py", "--input_dir", tmp_path).stderr
