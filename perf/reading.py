"""The answer reader on real responses, against parsing them, and on responses that repeat one thing to 200 KB."""

import json
from functools import partial
from itertools import count

from audio_interference.answers.choices import NO_CHOICES, Choices, read_choices
from audio_interference.answers.reading import extract
from perf.measuring import shared_data, show, timed

SIZE = 200_000
REPEATED = (
    *(
        "Answer: ",
        "Answer:\n",
        "answer is ",
        "answer ",
        "The answer to '",
        "the best option is ",
        "I choose ",
        "答案：",
        "选",
    ),
    *(
        "\\boxed{",
        "\\boxed{}",
        "####",
        "If so, the answer is 1 or B. ",
        "Answer: 1 + ",
        "Answer: not ",
        "Check: 1 = 1. ",
    ),
    *(
        "<think>",
        "</think>",
        "<think></think>",
        "<think><answer>",
        "<Conclusion>",
        "<answer>",
        "<Reasoning>",
        "<",
        "◁think▷",
    ),
    *("assistantfinal", "<|channel|>analysis", "\nQuestion: ", "Human: ", "<|im_end|>", "?\nA) ", "Wait, "),
    *(" ", "\n", "*", "(", "9", "1,", "twenty ", "(A) ", "A or ", "not basalt, ", "It is marble.\n"),
)
QUESTIONS = (NO_CHOICES, Choices(["granite", "basalt", "marble", "slate"]))


def slowest_reading(response: str) -> float:
    return max(timed(partial(extract, response, choices, cut)) for choices in QUESTIONS for cut in (None, True))


def looping(unit: str, size: int) -> str:
    return unit * (size // len(unit))


def counting(unit: str, size: int) -> str:
    """No two stretches are alike, so the reader cannot skip any."""
    numbers = count()
    return "".join(f"{unit}x{next(numbers)} " for _ in range(size // (len(unit) + 6)))


def main() -> None:
    sources = sorted((shared_data() / "responses" / "mmlupro_answer_line").glob("*.jsonl"))
    lines = [line for source in sources for line in source.read_text(encoding="utf-8").split("\n") if line]
    rows = [(row["response"], read_choices(row["choices"])) for row in map(json.loads, lines)]
    parsing = min(timed(lambda: [json.loads(line) for line in lines]) for _ in range(20))
    reading = min(timed(lambda: [extract(*row) for row in rows]) for _ in range(20))
    show("reading real responses, against parsing their rows", reading / parsing)

    show("200 KB of 'Answer: '", slowest_reading(looping("Answer: ", SIZE)), " s", at_most=0.5)
    for build in looping, counting:
        seconds, unit = max((slowest_reading(build(unit, SIZE)), unit) for unit in REPEATED)
        show(f"200 KB {build.__name__}, the slowest of {len(REPEATED)} kinds ({unit!r})", seconds, " s", at_most=0.5)
        show("the same at ten times the size", slowest_reading(build(unit, 10 * SIZE)) / seconds, at_most=15)


if __name__ == "__main__":
    main()
