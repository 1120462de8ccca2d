"""A Hugging Face reward model's score for each step of a trace."""

import os
from collections.abc import Sequence
from typing import Any

from misstep.schema.errors import MisstepError
from misstep.schema.traces import Trace

SEPARATOR = "\n"  # after each step, as TRL trained process reward models


class RewardModel:
    """A token classifier is read where each step ends, a sequence classifier on each prefix."""

    def __init__(self, name: str, separator: str = SEPARATOR, device: str = "cpu") -> None:
        import transformers

        self._separator, name = separator, os.path.expanduser(name)  # noqa: PTH111 (or a hub id)
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            kind = "".join(config.architectures or [])
            self._by_token = kind.endswith("ForTokenClassification")
            if (
                not (self._by_token or kind.endswith("ForSequenceClassification"))
                or config.num_labels > 2
            ):
                raise MisstepError(
                    f"{name} is not a token or sequence classifier with one or two labels, so its "
                    "scores cannot be read. Run it yourself, and give `evaluate` its `step_scores`."
                )
            loader = (
                transformers.AutoModelForTokenClassification
                if self._by_token
                else transformers.AutoModelForSequenceClassification
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            self._model = loader.from_pretrained(name, trust_remote_code=False).to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            cause = str(error).partition("\n")[0]
            raise MisstepError(f"The reward model {name} cannot be loaded: {cause}") from error
        longest = self._tokenizer.model_max_length
        self._longest = min(longest, getattr(config, "max_position_embeddings", longest))

    def step_scores(self, trace: Trace) -> list[float] | None:
        """Higher is better. None for a trace that is too long, which is never shortened."""
        prompt, steps = trace.prompt, [step.text for step in trace.steps]
        if self._by_token:
            start = self._tokenizer.bos_token_id
            ids, ends = [start] * (start is not None) + self._ids(prompt), []
            for step in steps:
                ids += self._ids(step) + self._ids(self._separator)
                ends.append(len(ids) - 1)
            return _scores(self._logits(ids)[ends]) if len(ids) <= self._longest else None
        prefixes = [self._pair(prompt, steps[:n]) for n in range(1, len(steps) + 1)]
        if len(prefixes[-1]) > self._longest:
            return None
        return [_scores(self._logits(prefix)[None])[0] for prefix in prefixes]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _pair(self, prompt: str, steps: Sequence[str]) -> list[int]:
        reply = self._separator.join(steps)
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(prompt, reply)["input_ids"])
        chat = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
        return self._ids(self._tokenizer.apply_chat_template(chat, tokenize=False))

    def _logits(self, ids: list[int]) -> Any:
        import torch

        with torch.inference_mode():
            return self._model(torch.tensor([ids], device=self._model.device)).logits[0].float()


def _scores(logits: Any) -> list[float]:
    """The probability of label 1, or a lone output as it is."""
    return list((logits.softmax(-1) if logits.shape[-1] == 2 else logits)[:, -1].tolist())
