"""UDPipe and spaCy as peers. Both take long to train and their speed hardly depends on it, so they train briefly."""

import spacy
from common import timed
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example
from ufal import udpipe


def for_udpipe(sentences):
    reader, found = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText("".join(map(str, sentences)))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.append(sentence)
    return found


def train_udpipe(path, sentences):
    with open(path, "wb") as file:
        options = "none", "none", "iterations=1"  # tokeniser, tagger, parser
        file.write(udpipe.Trainer.train("morphodita_parsito", for_udpipe(sentences), udpipe.Sentences(), *options))
    return udpipe.Model.load(path)


def time_udpipe(model, sentences, beam):
    read = for_udpipe(sentences)
    return timed(lambda: [model.parse(sentence, f"beam_search={beam}") for sentence in read])


def train_spacy(sentences):
    nlp = spacy.util.load_model_from_config(init_config(pipeline=["tagger", "parser"], silent=True), auto_fill=True)
    examples = []
    for each in sentences:
        heads = [int(head) - 1 if head != "0" else i for i, head in enumerate(each.column("head"))]
        deps = [label.replace("root", "ROOT") for label in each.column("deprel")]
        gold = Doc(nlp.vocab, each.words, tags=each.column("xpos"), heads=heads, deps=deps)
        examples.append(Example(Doc(nlp.vocab, each.words), gold))
    nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 16):
        nlp.update(batch)
    return nlp


def time_spacy(nlp, sentences):
    docs = [Doc(nlp.vocab, each.words) for each in sentences]
    return timed(lambda: list(nlp.pipe(docs)))
