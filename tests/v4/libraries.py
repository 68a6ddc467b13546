"""Prints, as JSON, what one published library gives. Each is used as its own README does, with a small model."""

import json
import sys

SENTENCES = ["The ferry is late again.", "Rain fell on the harbour all night", "ferrymen rarely complain"]
OTHERS = ["The boat is delayed once more.", "It rained overnight at the port", ""]
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def bert_score():
    from bert_score import score

    return score(SENTENCES[:2], OTHERS[:2], model_type="FacebookAI/roberta-base", num_layers=10)[2].tolist()


def germansentiment():
    from germansentiment import SentimentModel

    return SentimentModel(SENTIMENT).predict_sentiment(SENTENCES, output_probabilities=True)


def minicons():
    from minicons import scorer

    return scorer.MaskedLMScorer("distilbert/distilbert-base-uncased", "cpu").sequence_score(SENTENCES)


def neural_cherche():
    from neural_cherche import models

    model = models.Splade(model_name_or_path="distilbert/distilbert-base-uncased", device="cpu")
    return model.scores(queries=SENTENCES, documents=OTHERS, tqdm_bar=False).tolist()


def rerankers():
    from rerankers.models.mxbai_v2 import MxBaiV2Ranker

    ranker = MxBaiV2Ranker("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu", dtype="float32", verbose=0)
    return [[result.doc_id, float(result.score)] for result in ranker.rank(SENTENCES[0], OTHERS[:2]).results]


def rxnmapper():
    from rxnmapper import RXNMapper

    return RXNMapper().get_attention_guided_atom_maps(["CC(=O)O.OCC>>CC(=O)OCC", "CBr.[OH-]>>CO"])


LIBRARIES = {
    each.__name__: each for each in (bert_score, germansentiment, minicons, neural_cherche, rerankers, rxnmapper)
}

if __name__ == "__main__":
    print("\n" + json.dumps(LIBRARIES[sys.argv[1]]()))
