import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from toys import LEXICON, sentences, tag

import l2s
from l2s.data import streams as streaming
from l2s.encoders.encoding import PROBE, Encoding
from l2s.features import Example, Templates
from l2s.features.vectors import Encoded

X, y = sentences(60)
TRAIN, TEST = l2s.datasets.sample("train"), l2s.datasets.sample("test")


def test_vectors_are_features_like_any_other():
    rng = np.random.default_rng(0)
    items = [Encoded(["same"] * 4, rng.integers(-128, 128, (4, 5), np.int8)) for _ in range(200)]
    labels = [["high" if row[2] > row[3] else "low" for row in item.vectors] for item in items]
    model = l2s.Model(tag, "dagger").fit(items[:150], labels[:150])
    assert l2s.metrics.tag_scores(labels[150:], model.predict(items[150:]))["accuracy"] > 0.9
    pair = Templates("word[a]", places="ab", vectors="ab").read(items[0])
    values = [value for _, value in Example([pair.at(1, 3)]).hashed()]
    assert sorted(values) == sorted([1, *(items[0].vectors[[1, 3]].ravel() + 0.5)]) and len(pair.at(-1, 9)) == 1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tiny BERT with random weights, which takes 24 pieces at a time."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    path, letters = tmp_path_factory.mktemp("encoder"), "abcdefghijklmnopqrstuvwxyz"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{each}" for each in letters)]
    pieces += [word for words in LEXICON.values() for word in words if word not in ("a", "fish", "can")]
    (path / "vocab.txt").write_text("\n".join(pieces))
    config = transformers.BertConfig(vocab_size=len(pieces), hidden_size=16, num_hidden_layers=3, num_attention_heads=2)
    config.intermediate_size, config.max_position_embeddings = 16, 28
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(path)
    transformers.AutoTokenizer.from_pretrained(path).save_pretrained(path)
    return path


def test_a_word_is_the_mean_of_its_pieces_whatever_its_batch(folder):
    import torch
    import transformers

    words, encoder = ["the", "fish", "?", "sees", "[SEP]x"], l2s.Encoder(folder, layers=[1, 2]).load()
    pieces = transformers.AutoTokenizer.from_pretrained(folder)(
        words, is_split_into_words=True, return_tensors="pt", split_special_tokens=True
    )
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(**pieces, output_hidden_states=True).hidden_states
    mean, owners = ((states[1] + states[2]) / 2)[0].numpy(), np.array(pieces.word_ids())
    expected = [mean[owners == word].mean(axis=0) for word in range(len(words))]
    found = encoder.vectors([["cat"] * 20, words, [], ["", "\u200b", "a"]])
    np.testing.assert_allclose(found[1], expected, atol=1e-5)
    assert [len(each) for each in found] == [20, 5, 0, 3] and np.isfinite(found[3]).all()


def test_windows_cover_a_long_sentence(folder):
    from l2s.encoders.transformers import _windows

    for seed in range(50):
        sizes = np.random.default_rng(seed).integers(1, 7, seed * 3).tolist()
        windows = list(_windows(0, sizes, 24))
        assert [word for each in windows for word in each.kept] == list(range(len(sizes)))
        for _, words, kept, pieces in windows:
            assert pieces == sum(sizes[words.start : words.stop]) <= 24 and set(kept) <= set(words)
    [vectors] = l2s.Encoder(folder).load().vectors([["fish", "x" * 5000, "cat"] * 200])
    assert vectors.shape == (600, 16) and np.abs(vectors).sum(axis=1).min() > 0


@pytest.mark.parametrize("streamed", [False, True])
def test_each_corpus_is_encoded_once(folder, streamed, monkeypatch):
    from l2s.encoders.transformers import Transformer

    class Source:
        def __iter__(self):
            return iter(X)

    seen, vectors = [], Transformer.vectors
    monkeypatch.setattr(Transformer, "vectors", lambda self, batch: seen.extend(batch) or vectors(self, batch))
    monkeypatch.setattr(streaming, "WINDOW", 120)
    blind = l2s.task(tag.function, prepare=Templates("case"), history=0)
    model = l2s.Model(blind, "dagger", 20, encoder=folder).fit(Source() if streamed else X, y, dev=(X[:5], y[:5]))
    assert seen[1:] == X + X[:5]
    assert l2s.metrics.tag_scores(y, model.predict(X))["accuracy"] > 0.85  # from the vectors alone


def test_the_file_remembers_its_encoder(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "encoder")
    model = l2s.Model(l2s.tasks.pos, encoder=tmp_path / "encoder").fit(X, y)
    model.save(tmp_path / "model")
    loaded = l2s.load(tmp_path / "model")
    assert loaded.encoder.name == str(tmp_path / "encoder") and loaded.nbest(X[0], 2) == model.nbest(X[0], 2)
    assert any("vector" in name for step in loaded.trace(X[0]) for name, _ in step.features)
    shutil.rmtree(tmp_path / "encoder")
    assert l2s.load(tmp_path / "model", encoder=folder).nbest(X[0], 2) == model.nbest(X[0], 2)

    import transformers

    other = transformers.BertModel(transformers.AutoConfig.from_pretrained(folder))
    shutil.copytree(folder, tmp_path / "encoder"), other.save_pretrained(tmp_path / "encoder")
    with pytest.raises(l2s.L2SError, match="not the one that this model was trained with"):
        l2s.load(tmp_path / "model").predict(X)


def rewritten(folder, path, change):
    """A copy of an encoder with other weights."""
    from safetensors.torch import load_file, save_file

    shutil.copytree(folder, path)
    save_file(change(load_file(folder / "model.safetensors")), path / "model.safetensors", {"format": "pt"})
    return l2s.Encoder(path)


@pytest.mark.parametrize("prefix", ["encoder.", "_orig_mod.bert.", "module.backbone."])
def test_weights_that_were_saved_inside_another_module_are_found(folder, prefix, tmp_path):
    wrapped = rewritten(folder, tmp_path / "wrapped", lambda weights: {prefix + k: v for k, v in weights.items()})
    np.testing.assert_array_equal(wrapped.load().vectors(X[:1]), l2s.Encoder(folder).load().vectors(X[:1]))


def test_only_weights_that_are_not_read_may_be_missing(folder, tmp_path):
    def without(part):
        return rewritten(folder, tmp_path / part, lambda weights: {k: v for k, v in weights.items() if part not in k})

    for part in ("pooler", "layer.2"):
        np.testing.assert_array_equal(without(part).load().vectors(X[:1]), l2s.Encoder(folder).load().vectors(X[:1]))
    twins = rewritten(folder, tmp_path / "twins", lambda old: {f"{t}.{k}": old[k].clone() for k in old for t in "ab"})
    for encoder in (without("layer.1.output.dense.bias"), without("position_embeddings"), twins):
        with pytest.raises(l2s.L2SError, match="lack weights that it needs"):
            encoder.load()


def test_an_encoder_needs_its_tokenizer(folder, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(folder / name, tmp_path)
    with pytest.raises(l2s.L2SError, match=r"has no vocabulary|cannot load the encoder"):
        l2s.Encoder(tmp_path).load()


SMALL = {"vocab_size": 80, "hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 8}
KINDS = {
    "XLNetModel": {"vocab_size": 80, "d_model": 16, "n_layer": 3, "n_head": 2, "d_inner": 8},
    "FunnelModel": {"d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 8, "architectures": ["FunnelModel"]},
    "T5EncoderModel": {"vocab_size": 80, "d_model": 16, "d_kv": 8, "d_ff": 8, "num_layers": 3, "num_heads": 2},
    "CLIPModel": {"text_config": SMALL, "vision_config": SMALL | {"image_size": 32}},
    "DPRContextEncoder": SMALL,
    "ConvBertModel": SMALL | {"embedding_size": 16, "initializer_range": 0.5},  # padding sways it
}


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_of_model_give_the_same_vectors_in_any_batch(folder, kind, tmp_path):
    import transformers

    make = getattr(transformers, kind)
    make(make.config_class(**KINDS[kind])).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    [alone], [among, _] = (l2s.Encoder(tmp_path).load().vectors([["cat"], *more]) for more in ([], [["dog"] * 15]))
    assert alone.shape == (1, 16) and alone.any()
    np.testing.assert_allclose(among, alone, atol=1e-4)


@pytest.fixture(scope="module")
def causal(folder, tmp_path_factory):
    """A tiny GPT-2, whose tokenizer has no class of its own, marks spaces, and adds no pieces."""
    import tokenizers
    import transformers

    path, splitter = tmp_path_factory.mktemp("causal"), tokenizers.ByteLevelBPETokenizer()
    splitter.train_from_iterator([" ".join(words) for words in X], special_tokens=["<end>"], show_progress=False)
    splitter.save(str(path / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<end>"}
    (path / "tokenizer_config.json").write_text(json.dumps(settings))
    config = transformers.GPT2Config(vocab_size=splitter.get_vocab_size(), n_embd=16, n_layer=2, n_head=2)
    transformers.set_seed(0)
    transformers.GPT2Model(config).save_pretrained(path)
    return path


def first_layer(path, pieces):
    import torch
    import transformers

    ids = transformers.AutoTokenizer.from_pretrained(path).convert_tokens_to_ids(pieces)
    states = transformers.AutoModel.from_pretrained(path)(torch.tensor([ids]), output_hidden_states=True).hidden_states
    return states[1][0].detach().numpy()


def test_words_are_read_as_running_text_after_an_opening_piece(causal):
    [found] = l2s.Encoder(causal, layers=[1]).load().vectors([["the", "cat", "sees"]])
    np.testing.assert_allclose(found, first_layer(causal, ["<end>", "Ġthe", "Ġcat", "Ġsees"])[1:], atol=1e-5)


def test_a_released_model_is_fed_as_it_was_trained(causal):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(causal, add_prefix_space=True)

    def vectors(words):
        pieces = tokenizer(words, is_split_into_words=True)
        states, owners = first_layer(causal, pieces.tokens()), np.array(pieces.word_ids())
        return np.array([states[owners == word].mean(axis=0) for word in range(len(words))])

    projection = {"mean": np.zeros(16, "f"), "axes": 999 * np.eye(16, dtype="f"), "probe": vectors(PROBE)}
    settings = {"name": str(causal), "revision": None, "layers": [1], "size": 16}
    [found] = Encoding.restore({"encoder": settings, "projection": projection}, None).items(X[:1])
    np.testing.assert_allclose(found.vectors, (999 * vectors(X[0])).clip(-128, 127), atol=1.01)


def test_remote_code_is_never_run(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "encoder")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (tmp_path / "encoder/config.json").write_text(json.dumps(config))
    (tmp_path / "encoder/own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(l2s.L2SError, match="needs no remote code"):
        l2s.Model(l2s.tasks.pos, encoder=tmp_path / "encoder").fit(X, y)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("task, options", [("pos", []), ("ner", []), ("parse", []), ("parse", ["--gold-tags"])])
def test_the_command_line(folder, task, options, tmp_path, monkeypatch, capsys):
    from l2s.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["l2s", *map(str, arguments)])
        main()
        return capsys.readouterr().out

    scores = []
    for more in ([], ["--encoder", folder]):
        run("train", task, TRAIN, "-o", tmp_path / "model", *options, *more)
        scores.append(json.loads(run("evaluate", tmp_path / "model", TEST, "--json")))
        keys = [
            len(head[2]["weights"]["rows"].get("scales", ()))
            for head in l2s.load(tmp_path / "model").state(False)["trainer"]["heads"]
        ]
        assert all(keys[:2]) == bool(more)
    assert scores[1][{"pos": "accuracy", "ner": "f1", "parse": "las"}[task]] > 0.6
    assert run("predict", tmp_path / "model", TEST).count("\n") == TEST.read_text().count("\n")


def test_a_task_must_use_the_vectors(folder):
    def task(features):
        return l2s.task(
            tag.function, prepare=lambda x, y: list(map(Example, features(x), y or [None] * len(x), strict=False))
        )

    with pytest.raises(l2s.L2SError, match="ignores the encoder"):
        l2s.Model(task(lambda x: [[word] for word in x]), encoder=folder).fit(X, y)
    assert l2s.Model(task(lambda x: x.vectors), "dagger", encoder=folder).fit(X, y).evaluate(X, y)["loss"] < 0.5


def test_relations(folder):
    items, labels = [(["ann", "of", "oslo"], [(0, 1), (2, 3)])] * 3, [(["Peop", "Loc"], [(0, 1, "Live_In")])] * 3
    assert l2s.Model(l2s.tasks.relations, encoder=folder).fit(items, labels).predict(items) == labels


@pytest.mark.parametrize("missing", [False, True])
def test_an_encoder_that_cannot_be_found_is_one_line(missing, tmp_path):
    if not missing:
        pytest.importorskip("transformers")
    script = f"import sys, l2s.cli; sys.modules.update({ {'torch': None} if missing else {} }); l2s.cli.main()"
    arguments = ["train", "pos", TRAIN, "-o", tmp_path / "model", "--encoder", tmp_path / "nowhere"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert ("pip install 'learning-to-search[encoders]'" if missing else "cannot load the encoder") in done.stderr
