"""The paper's three benchmarks. Every name that they go by is here."""

from dataclasses import dataclass

from audio_interference.answers.types import CHOICE, LABELLED_CHOICE, NUMBER, AnswerType

PUBLISHED_PREFIX = "audio_interference_"  # of the datasets with audio that the paper's authors published
SAMPLE_PREFIX = "sample_"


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


def form_name(answer_type: AnswerType) -> str:
    """Users know a form of row by the benchmark that has it."""
    return next((each.name for each in BENCHMARKS.values() if each.answer_type is answer_type), answer_type.name)
