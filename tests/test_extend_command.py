import re
import shutil

import pytest

from tokenizer_compat import extend_vocabulary
from tokenizer_compat.cli.main import main
from tokenizer_compat.extending import held_out

from .checkpoints import folder, read, variant, write
from .extension_cases import TEXTS, UNSEEN, made_up, rows
from .support import as_damaged_by_v5, load, stock

LINES = [line.replace("\n", " ") for line in made_up(600)]


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\r\n\r\n".join(LINES), encoding="utf-8-sig")
    return tmp_path / "text.txt"


@pytest.fixture
def extend(text, tmp_path, capsys):
    def run(source, size=100):
        code = main(["extend", str(source), "--text", str(text), "--size", str(size), "--output", f"{tmp_path}/out"])
        return code, *capsys.readouterr()

    return run


def numbers(label, report):
    return [
        int(each.replace(",", "")) for each in re.search(rf"{label}.*: (\S+) tokens become (\S+),", report).groups()
    ]


@pytest.mark.parametrize("name", ["qwen-style", "sentencepiece"])
def test_it_writes_a_folder_for_stock_and_reports_the_saving(name, extend, tmp_path):
    code, report, progress = extend(folder(name))
    assert code == 0
    assert "stock transformers loads it right" in report
    assert "learning merges" in progress
    base, extended = load(name), stock(tmp_path / "out")
    assert len(extended) == len(base) + 100
    assert f"{len(extended):,} rows" in report
    learned, held = numbers("learned from", report), numbers("held out", report)
    assert [a + b for a, b in zip(learned, held, strict=True)] == [
        sum(map(len, rows(t, LINES))) for t in (base, extended)
    ]
    assert 0 < held[1] < held[0] < learned[0] / 10


def test_a_short_text_gives_fewer(extend, text):
    text.write_text("kuća", encoding="utf-8")
    code, report, _ = extend(folder("gpt2"))
    assert code == 0
    assert "of the 100 asked for" in report
    assert "held out: none" in report


@pytest.mark.parametrize(
    ("name", "content", "expected", "cause"),
    [
        ("bert", b"kopra", 1, "WordPiece"),
        ("gpt2", b"the", 1, "one token already"),
        ("gpt2", b"kopra\n" * 9 + b"\xff", 2, "not UTF-8 (at line 10)"),
    ],
)
def test_a_failure_leaves_nothing(name, content, expected, cause, extend, text, tmp_path):
    text.write_bytes(content)
    code, _, errors = extend(folder(name))
    assert (code, cause in errors) == (expected, True)
    assert list(tmp_path.iterdir()) == [text]


def test_an_output_with_files_is_left_alone(extend, tmp_path):
    before = (variant(tmp_path / "out", "gpt2") / "tokenizer.json").read_bytes()
    assert extend(tmp_path / "out")[0] == 2
    assert (tmp_path / "out" / "tokenizer.json").read_bytes() == before


def test_held_out_lines_are_few_spread_out_and_never_learned(monkeypatch):
    monkeypatch.setattr(held_out, "MOST_CHARACTERS", 500)
    lines, sample = [f"line {number % 5000:05}" for number in range(10_000)], held_out.HeldOut()
    rest = list(sample.rest_of(lines))
    assert sorted([*rest, *sample.lines.elements()]) == sorted(lines)
    assert sample.lines.keys().isdisjoint(rest)
    assert 40 < len(sample.lines) <= 50
    assert min(sample.lines) < "line 01000" < "line 04000" < max(sample.lines)


@pytest.mark.parametrize("name", ["tekken-small", "sentencepiece"])
def test_check_finds_no_damage_in_an_extended_tokenizer(name, extend, tmp_path):
    assert extend(folder(name), 1500)[0] == 0
    assert main(["check", str(tmp_path / "out"), "--base", str(folder(name))]) == 0


@pytest.mark.parametrize("kind", ["plain", "with gaps"])
def test_repair_restores_the_pipeline_and_keeps_the_new_entries(kind, tmp_path):
    def edit(spec):
        model = spec["model"]
        left_out = range(11_000, 11_005) if kind == "with gaps" else ()
        model["vocab"] = {entry: i for entry, i in model["vocab"].items() if i not in left_out}
        model["merges"] = [pair for pair in model["merges"] if model["vocab"].keys() >= {*pair, "".join(pair)}]

    base, damaged = variant(tmp_path / "base", "tekken-small", edit=edit), tmp_path / "damaged"
    tokenizer = load(base)
    assert len(extend_vocabulary(tokenizer, TEXTS, 200).new_tokens) == 200
    shutil.copytree(base, damaged)
    tokenizer.backend_tokenizer.save(str(damaged / "tokenizer.json"))
    as_damaged_by_v5(spec := read(damaged / "tokenizer.json"))
    write(damaged / "tokenizer.json", spec)
    assert main(["repair", str(damaged), "--base", str(base), "--output", str(tmp_path / "repaired")]) == 0
    assert rows(stock(tmp_path / "repaired"), UNSEEN) == rows(tokenizer, UNSEEN)
