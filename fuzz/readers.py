"""Each format as the command line uses it: read, labelled, filled and written."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from l2s import ExtraFeatures, L2SError, datasets, tasks
from l2s.cli.routes import Router
from l2s.formats import adapters
from l2s.formats.adapters import chains
from l2s.formats.adapters import vw as vw_adapters
from l2s.formats.adapters.layout import Layout
from l2s.formats.streams import Source
from l2s.structures.chains import Mention
from l2s.tasks.coref.text import Text


def exercise(outputs: dict[type[adapters.Adapter], Any], path: Path, data: bytes) -> None:
    """Use the file through each adapter, which gets its output for every word, or else the sentence's own labels."""
    path.write_bytes(data)
    router = Router(tasks.ner, Layout(), {}, ["O", "B-PER"])
    for choose in (lambda s: router.for_input(s, router.input_format(s)), router.for_training, router.for_scoring):
        with suppress(L2SError):
            choose(Source(path))
    for kind, output in outputs.items():
        adapter = kind(Layout())
        with suppress(L2SError):
            for sentence in adapter.read(path, None):
                if sentence.words:
                    adapter.item(sentence)
                    adapter.explained(sentence)
                    with suppress(L2SError):
                        adapter.review(sentence, [adapter.labels(sentence)])
                    adapter.fill(sentence, [output] * len(sentence.words) if output else adapter.labels(sentence))
                else:
                    adapter.fill(sentence, [])
                str(sentence).encode()


def resolve(path: Path, data: bytes) -> None:
    """Give each mention of a document an entity of its own, and then write other spans."""
    path.write_bytes(data)
    for adapter in chains.CorefUD(Layout()), chains.Conll2012(Layout()):
        with suppress(L2SError):
            for document in adapter.read(path, None):
                Text(adapter.item(document), {"pronouns": frozenset(), "function words": frozenset()})
                adapter.fill(document, [each._replace(entity=i) for i, each in enumerate(adapter.labels(document))])
                adapter.fill(document, [Mention(0, 1, 0, "a-b")])
                str(document).encode()


def enrich(field: str, path: Path, data: bytes) -> None:
    path.write_bytes(data)
    extra = ExtraFeatures(lexicons=[path]) if field == "lexicons" else ExtraFeatures(vectors=path)
    list(extra.load().items([["New", "York", "", "é😀"], data.decode("latin-1").split()]))


def target(outputs: dict[type[adapters.Adapter], Any], *seeds: str) -> tuple[Any, list[bytes]]:
    return partial(exercise, outputs), [seed.encode() for seed in seeds]


ARC = (0, "root", "X", "_")
CELLS = "\t_" * 8 + "\n"
TARGETS = {
    "conllu": target(
        {adapters.ConlluTags: "X", adapters.ConlluEntities: "B-X", adapters.Trees: ARC, adapters.TaggedTrees: ARC[:2]},
        *Path(datasets.sample("test")).read_text().split("\n\n")[:3],
        f"\ufeff# a\r\n1-2\tdu{CELLS}1\tdé{CELLS}2\t😀{CELLS}2.1\tx{CELLS} \n\n# b\n",
        "# global.columns = FORM ID HEAD UPOS DEPREL X:Y\n#\t1\t0\tX\troot\t*\nb\t1.1\t_\t_\t_\t*\n",
    ),
    "columns": target(
        {adapters.ColumnTags: "X", adapters.ColumnEntities: "B-X"},
        "-DOCSTART- -X- O\n\n# id = 1\nAnn NNP B-PER\n# SYM O\n-DOCSTART-\nleft VBD O\n",
        "\n# newdoc\nNew York\tB-LOCALITÉ\n#topic\tO\r\n\n😀\tO",
        "\tword\ttag\tner\n0\tAnn\tB-PER\tO\n1\tleft\tO\tO\n\n0\ta\tO\tB-X\n",
        'a,b\n"c d",1\n',
    ),
    "text": target(
        {adapters.TextTags: "X", adapters.TextTrees: ARC, adapters.TextColumns: "X"}, "A café .\n\n# 😀\r\n"
    ),
    "conll04": target(
        {adapters.Relations: None},
        "1\tPeop\t0\tO\tNNP\tAnn/Lee\tO\tO\tO\n1\tLoc\t1\tO\tNNP\tCOMMA\tO\tO\tO\n\n0\t1\tLive_In\n\n",
        '[{"tokens": ["\\ud83d\\ude00", "é"], "tags": ["U-A", "U-B"],\n'
        '"relations": [{"head": 0, "tail": 1, "type": "R"}], "id": [[1e3]]},\n{"tokens": [], "tags": []}]',
    ),
    "chains": (
        resolve,
        [
            b"#begin document (a); part 000\na 0 0 Ann NNP (3|(4)\na 0 1 Lee NNP 3)\n\n#end document\n",
            b"# newdoc\n# global.Entity = GRP-etype-identity\n1\ta\t_\tX\t_\t_\t0\troot\t_\tEntity=(1[1/2]-x-%2D(2)\n"
            b"1.1\tb\t_\t_\t_\t_\t_\t_\t_\tEntity=(2-y)1[1/2])\n2\tc\t_\tX\t_\t_\t1\tdep\t_\tEntity=(1[2/2]-x)\n\n",
        ],
    ),
    "lexicon": (partial(enrich, "lexicons"), [b"New York\tLOC\nRome\n", b"0110\tcat\t5\n", b"LOC a\nLOC b\nLOC c\n"]),
    "vectors": (partial(enrich, "vectors"), [b"2 2\nNew 1 2e3\nYork -1 .5 \n", b"a 1 2\nb c 2 3\nd 0 0\n"]),
    "vw": target(
        {vw_adapters.Sequences: "1", vw_adapters.Lines: "1", vw_adapters.LabelSets: "1"},
        "1 0.5 'tag|w:2 cat length:3e-1 :2 city:paris\n\nx\tNOUN | é 😀\n",
        "1:1 2:0 |w ran\n1 2 3 tag| a:-.5\n| a:inf\n",
        "-1 2 0.5 | a\nnmod:poss | b\n: | c\n01 | d\nshared | e\n",
    ),
}
