"""The recipes that train neural models, at toy size on synthetic text."""

import gzip
import json
import zipfile

import pytest
from sample_corpus import distinct_sentences
from verdict import verdict

TOY = "--dim 16 --enc-depth 1 --dec-depth 1 --after 2u --threads 1"


@pytest.fixture(scope="module")
def sentences():
    return distinct_sentences(100, seed=1)


def text(sentences, *languages):
    return "".join("\t".join(each[code] for code in languages) + "\n" for each in sentences).encode()


def systems(path):
    return [row["system"] for row in json.loads(path.read_bytes())]


def test_multi30k(recipe, sentences, tmp_path):
    site = tmp_path / "raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
    site.mkdir(parents=True)
    for name, share in {
        "val": sentences[:4],
        "test_2016_flickr": sentences[4:8],
        "train": sentences[8:],
    }.items():
        for language, stand_in in {"de": "es", "en": "en", "fr": "fr"}.items():
            (site / f"{name}.{language}.gz").write_bytes(gzip.compress(text(share, stand_in)))
    settings = {"SITE": tmp_path, "TRAIN_FLAGS": TOY, "FURTHER": "2u"}
    assert len(recipe("multi30k-best.sh", "--work", tmp_path / "work", **settings).downloads) == 9
    paper = recipe("multi30k.sh", "--work", tmp_path / "work", **settings)
    assert not paper.downloads and "Training de-en" not in paper.log
    output = tmp_path / "work/output"
    assert systems(output / "best.json") == ["PIVOT", "PIVOT-teachers", "best"]
    assert [len(systems(output / f"table{number}.json")) for number in (2, 3, 4, 5)] == [7, 3, 2, 4]


def test_tatoeba(recipe, sentences, tmp_path):
    for name, language in {"spa": "es", "fra": "fr"}.items():
        with zipfile.ZipFile(tmp_path / f"{name}-eng.zip", "w") as archive:
            archive.writestr(f"{name}.txt", text(sentences[6:], "en", language))
        (tmp_path / f"tatoeba-test-v2021-08-07.{name}").write_bytes(text(sentences[:10] * 2, language))
    recipe("tatoeba.sh", tmp_path, "--work", tmp_path / "work", TRAIN_FLAGS=TOY, SET_SIZE=5)
    output = tmp_path / "work/output"
    drawn = [line for name in ("dev.es", "test.es") for line in (output / name).read_text().splitlines()]
    assert sorted(drawn) == sorted(each["es"] for each in sentences[:10])
    assert systems(output / "results.json") == ["PIVOT", "PSEUDO", "best"]


def test_a_users_corpora_are_judged_by_proxy_until_there_are_real_pairs(recipe, sentences, tmp_path):
    (tmp_path / "first one.tsv").write_bytes(text(sentences[:45], "es", "en"))
    (tmp_path / "second.tsv").write_bytes(text(sentences[45:90], "en", "fr"))
    corpora = ["--train", f"es-en={tmp_path}/first one.tsv", "--train", f"en-fr={tmp_path}/second.tsv"]
    command = ["zero-resource.sh", "es-en-fr", "--work", tmp_path / "work", "--", *corpora]
    log = recipe(*command, TRAIN_FLAGS=TOY).log
    assert "On generated sources" in log and "On real sources" in log
    (tmp_path / "real.tsv").write_bytes(text(sentences[90:], "es", "fr"))
    log = recipe(*command, "--test", f"es-fr={tmp_path}/real.tsv", TRAIN_FLAGS=TOY).log
    assert "On your test set" in log and "On generated" not in log and "Training es" not in log
    assert "Usage" in recipe("zero-resource.sh", "es-fr", "--", *corpora, fails=True).log


@pytest.mark.parametrize(
    ("gains", "p", "words"),
    [
        ((2, 1), 0.01, "The direct model won."),
        ((-2, -1), 0.01, "The cascade won."),
        ((2, -1), 0.01, "Undecided: the two proxies disagree."),
        ((2, 1), 0.2, "Undecided: a difference this small"),
    ],
)
def test_the_verdict_needs_both_proxies(gains, p, words):
    rows = [[{"bleu": 30}, {"bleu": 30 + gain, "bleu_p_value": p}] for gain in gains]
    assert words in verdict(dict(zip(["proxy", "teacher-proxy"], rows, strict=True)))
