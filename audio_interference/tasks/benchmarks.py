"""The paper's three benchmarks. Every name that they go by is here."""

from collections.abc import Sequence
from dataclasses import dataclass

from audio_interference.answers.types import CHOICE, LABELLED_CHOICE, NUMBER, AnswerType
from audio_interference.tasks.seeds import digest

PUBLISHED_PREFIX = "audio_interference_"  # of the datasets with audio that the paper's authors published
SAMPLE_PREFIX = "sample_"
# Digests of the 42 MMLU questions whose options have outer spaces or labels of their own.
_UNTIDY_IN_MMLU = """
02a8b568 07d086cf 085af742 0d0606ce 202908a2 29a7a0d6 37c92324 3a38624b 3b24e340 3bee974c 42f74f02 4592b8fc 4eafa416
56885fe3 59321ec3 59c788f6 5e6c0bb7 6039ab46 68cc1504 6975846e 728d1d99 79193991 7eaa45f2 80ef25aa 82fd46ac 83cd61cd
9481cd1b 9efc0963 9f0d2c9c 9f44169a a0d42b32 a1cdb591 ae0ba92f af4b57e0 bbeb3df9 cb568dc0 cdf3769f d15936ba d8e2020a
d9bd472b f83d248c f999c9a9
"""


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    name: str
    long_name: str | None = None  # in the paper's file names
    title: str
    credit: str
    hub_name: str
    config: str
    answer_type: AnswerType

    @property
    def source(self) -> str:
        return f"{self.hub_name}:{self.config}"


GSM8K = Benchmark(
    name="gsm8k",
    title="GSM8K",
    credit="Cobbe et al., 2021; MIT licence",
    hub_name="openai/gsm8k",
    config="main",
    answer_type=NUMBER,
)
MMLU = Benchmark(
    name="mmlu",
    title="MMLU",
    credit="Hendrycks et al., 2021; MIT licence",
    hub_name="cais/mmlu",
    config="all",
    answer_type=CHOICE,
)
ARC = Benchmark(
    name="arc",
    long_name="arc_challenge",
    title="ARC-Challenge",
    credit="Clark et al., 2018; CC BY-SA 4.0",
    hub_name="allenai/ai2_arc",
    config="ARC-Challenge",
    answer_type=LABELLED_CHOICE,
)
BENCHMARKS = {name: each for each in (GSM8K, MMLU, ARC) for name in (each.name, each.long_name) if name}


def benchmark_named(task_id: str) -> Benchmark | None:
    """By the last part of any of its names, those of our samples and of the published datasets included."""
    name = task_id.rpartition("/")[2].lower().replace("-", "_")
    name = name.removeprefix(PUBLISHED_PREFIX).removeprefix(SAMPLE_PREFIX)
    on_the_hub = {benchmark.hub_name.partition("/")[2]: benchmark for benchmark in BENCHMARKS.values()}
    return (BENCHMARKS | on_the_hub).get(name)


def is_untidy_in_the_paper(question: str, options: Sequence[str]) -> bool:
    """Such a question is asked as the paper asked it, whatever file it comes from."""
    return digest([question.strip(), *options])[:8] in _UNTIDY_IN_MMLU.split()


def form_name(answer_type: AnswerType) -> str:
    """Users know a form of row by the benchmark that has it."""
    return next((each.name for each in BENCHMARKS.values() if each.answer_type is answer_type), answer_type.name)
