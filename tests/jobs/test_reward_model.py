"""`score`, with real Hugging Face models whose few weights are random."""

import polars as pl
import pytest
from commands import run
from judging import retraceqa, save

import misstep

WORDS = ["?", "\n", "Why", "a", "b", "c", "user", "assistant"]


def tiny(folder, kind, labels, template=None):
    import torch
    import transformers
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.Split(Regex(r"\w+|\n"), "removed", invert=True)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "n_positions": 64, "initializer_range": 1.0}
    config = transformers.GPT2Config(vocab_size=len(WORDS), num_labels=labels, **sizes)
    model = getattr(transformers, f"GPT2{kind}")(config).eval()
    model.save_pretrained(folder)
    return lambda *seen: model(torch.tensor([list(map(WORDS.index, seen))])).logits[0].detach()


def scores_of(folder):
    rows = pl.DataFrame({"question": "Why", "steps": [["a b", "c"], ["a " * 70]]})
    fitting, too_long = misstep.score(rows, str(folder), folder / "out").step_scores
    assert too_long is None
    return fitting


def test_a_token_classifier_is_read_where_each_step_ends(tmp_path):
    logits = tiny(tmp_path, "ForTokenClassification", 2)
    good = logits("Why", "a", "b", "\n", "c", "\n").softmax(-1)[:, 1]
    assert scores_of(tmp_path) == pytest.approx(good[[3, 5]].tolist())


def test_a_sequence_classifier_scores_each_prefix_as_a_chat(tmp_path):
    template = "{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}"
    logits = tiny(tmp_path, "ForSequenceClassification", 1, template)
    first = ("user", "Why", "assistant", "a", "b")
    assert scores_of(tmp_path) == pytest.approx(
        [logits(*first).item(), logits(*first, "\n", "c").item()]
    )


def test_evaluate_reads_the_scores(tmp_path):
    tiny(tmp_path / "model", "ForSequenceClassification", 2)
    gold = save(tmp_path / "gold.jsonl", [retraceqa(0, 0), retraceqa(1, None)])
    run("score", gold, "--reward-model", tmp_path / "model", "--out", tmp_path / "out")
    # Every step is under this threshold, so just the trace that errs at once is placed.
    found = misstep.evaluate(tmp_path / "out", gold, threshold=2, resamples=0).to_dict()
    assert (found["clean_accuracy"], found["faulty_accuracy"]) == (0, 1)


def test_another_kind_of_model_is_refused(tmp_path):
    tiny(tmp_path, "LMHeadModel", 2)
    with pytest.raises(misstep.MisstepError, match="not a token or sequence classifier"):
        scores_of(tmp_path)
