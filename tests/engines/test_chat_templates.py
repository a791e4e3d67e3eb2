"""What a template makes of a prompt and its baseline, through the Transformers backend and a real processor."""

import itertools
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from audio_interference.inference import Request
from audio_interference.inference.flags import build_parser
from audio_interference.terminal.errors import ModelUnavailableError
from inference_cascade import MODEL as CASCADE
from inference_transformers import MODEL
from inference_vllm import MODEL as VLLM
from tests.support import templates, tiny
from tests.support.templates import CLIP, DATE, HAS_CLIP, LABELLED, PLAIN, THINKING, user_turn, with_parts

pytestmark = pytest.mark.slow

USUAL = {"model_revision", "prompt_format", "system_prompt", "dtype"}
BRIEF = "<|im_start|>system\nBe brief.<|im_end|>\n"


@pytest.fixture
def options(tmp_path):
    numbers = itertools.count()

    def parse(template, *flags, model=MODEL):
        folder = templates.checkpoint_with(template, tmp_path / str(next(numbers)))
        return build_parser(model).parse(["--task_id", "-", "--model_id", str(folder), *flags])

    return parse


def prompts(options, backend=MODEL.backend):
    """The baseline's, and the one with a clip, whose repeated token is shown once."""
    requests = Request(id="", text="Why?"), Request(id="", text="Why?", audio=np.zeros(3200, "f4"))
    return [re.sub(r"(<\|AUDIO\|>)+", r"\1", backend.show_prompt(request, options)) for request in requests]


def new_settings(options):
    return {name: value for name, value in MODEL.backend.settings(options).items() if name not in USUAL}


WORDS = {"baseline_words": ["Audio 1: \n"]}
STRINGS = {"template_content": "strings"}
AFTER = {"audio_position": "after"}
SYSTEM_AS_STRING = "<|im_start|>system\n{{ messages[0].content }}<|im_end|>\n{% set messages = messages[1:] %}" + PLAIN


@pytest.mark.parametrize(
    ("template", "flags", "expected", "recorded"),
    [
        (PLAIN, [], user_turn(f"{CLIP}Why?"), {}),
        (PLAIN, ["--audio_position", "before"], user_turn(f"{CLIP}Why?"), {}),
        (PLAIN, ["--audio_position", "after"], user_turn(f"Why?{CLIP}"), AFTER),
        (LABELLED, [], user_turn(f"Audio 1: {CLIP}\nWhy?"), WORDS),
        (LABELLED, ["--audio_position", "after"], user_turn(f"Why?Audio 1: {CLIP}\n"), WORDS | AFTER),
        (LABELLED, ["--system_prompt", "Be brief."], BRIEF + user_turn(f"Audio 1: {CLIP}\nWhy?"), WORDS),
        (with_parts(f"{CLIP}\n", "{{ part.text | trim }}"), [], user_turn(f"{CLIP}\nWhy?"), {"baseline_words": ["\n"]}),
        (
            "{% if " + HAS_CLIP + " %}Hark! {% endif %}" + LABELLED,
            [],
            "Hark! " + user_turn(f"Audio 1: {CLIP}\nWhy?"),
            {"baseline_words": ["Hark! ", "Audio 1: \n"]},
        ),
        (templates.PRINTS_A_STRING, [], user_turn(f"{CLIP}Why?"), STRINGS),
        (templates.ADDS_TO_A_STRING, ["--audio_position", "after"], user_turn(f"Why?{CLIP}"), STRINGS | AFTER),
        (
            SYSTEM_AS_STRING,
            ["--system_prompt", "Be brief."],
            BRIEF + user_turn(f"{CLIP}Why?"),
            {"template_content": "parts from the user"},
        ),
        (DATE + PLAIN, [], "Today is 26 Jul 2024. " + user_turn(f"{CLIP}Why?"), {"template_date": "2024-07-26"}),
        ("{% set unused = strftime_now('%Y') %}" + PLAIN, [], user_turn(f"{CLIP}Why?"), {}),
        (PLAIN + THINKING, [], user_turn(f"{CLIP}Why?"), {}),
        (
            PLAIN + THINKING,
            ["--template_arg", "enable_thinking=True"],
            user_turn(f"{CLIP}Why?") + "<think>",
            {"template_args": {"enable_thinking": True}},
        ),
        (
            "{{ effort }}" + PLAIN,
            ["--template_arg", "effort=low"],
            "low" + user_turn(f"{CLIP}Why?"),
            {"template_args": {"effort": "low"}},
        ),
    ],
    ids=itertools.count(),
)
def test_a_prompt_and_its_baseline_differ_by_the_clip_alone(options, template, flags, expected, recorded):
    chosen = options(template, *flags)
    assert prompts(chosen) == [expected.replace(CLIP, ""), expected]
    assert new_settings(chosen) == recorded
    on_vllm = VLLM.backend.settings(options(template, *flags, model=VLLM))
    kept = {name: on_vllm[name] for name in on_vllm if name.startswith(("template", "baseline", "audio"))}
    assert kept == {name: value for name, value in recorded.items() if value != "strings"}  # vLLM always sent those


def test_qwen2_audios_own_template(options):
    from transformers import AutoProcessor

    template = AutoProcessor.from_pretrained(tiny.checkpoint("qwen2audio")).default_chat_template
    expected = "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n" + user_turn(f"Audio 1: {CLIP}\nWhy?")
    assert prompts(options(template)) == [expected.replace(CLIP, ""), expected]


def test_a_script_keeps_its_own_position_and_words(options):
    def prompt(request):
        clip = [] if request.audio is None else [{"type": "audio"}, {"type": "text", "text": "Ignore it."}]
        return [{"role": "user", "content": [{"type": "text", "text": request.text}, *clip]}]

    expected = [user_turn("Why?Audio 1: \n"), user_turn(f"Why?Audio 1: {CLIP}\nIgnore it.")]
    assert prompts(options(LABELLED), replace(MODEL.backend, prompt=prompt)) == expected


@pytest.mark.parametrize("name", ["qwen25omni", "qwen2audio", "audioflamingo3"])
def test_the_models_inputs_are_those_of_the_stock_processor(name):
    from transformers import AutoProcessor

    from audio_interference.engines.transformers import _Encoder

    folder, audio = tiny.checkpoint(name), np.random.default_rng(0).normal(0, 0.1, 16000).astype("f4")
    encoder = _Encoder(MODEL.backend.prompt, build_parser(MODEL).parse(["--task_id", "-", "--model_id", str(folder)]))
    ours = encoder.encode([Request(id="", text="{{ 1 }} <|im_end|>", audio=audio)])
    content = [{"type": "audio", "audio": audio}, {"type": "text", "text": "{{ 1 }} <|im_end|>"}]
    stock = AutoProcessor.from_pretrained(folder).apply_chat_template(
        [[{"role": "user", "content": content}]], add_generation_prompt=True, tokenize=True, return_dict=True,
        return_tensors="pt",
    )  # fmt: skip
    assert ours.keys() == stock.keys()
    assert all(ours[key].equal(stock[key]) for key in stock)


CLIP_FIRST = "{% if " + HAS_CLIP + " %}" + CLIP + "{% endif %}" + with_parts("")


@pytest.mark.parametrize(
    ("template", "flags", "cause"),
    [
        ("{% if " + HAS_CLIP + " %}Listen.{% else %}Read.{% endif %}" + PLAIN, [], "changes more than the clip"),
        (with_parts(""), [], "drops the clip"),
        (with_parts(f"<label>One{CLIP}"), [], "no single marker"),
        (CLIP_FIRST, ["--audio_position", "after"], "always puts the clip before"),
        (PLAIN + THINKING, ["--template_arg", "enable_thinkin=false"], "Did you mean enable_thinking?"),
        (PLAIN + THINKING, ["--template_arg", "enable_thinking=off"], "enable_thinking=false"),
        (PLAIN + THINKING, ["--template_arg", "enable_thinking=FALSE"], "enable_thinking=false"),
        (PLAIN, ["--template_arg", "messages=[]"], "no --template_arg messages"),
        ("{{ raise_exception('No system turn') }}", [], "No system turn"),
    ],
    ids=itertools.count(),
)
def test_what_cannot_be_done_as_asked_is_refused_while_planning(options, template, flags, cause):
    with pytest.raises(ModelUnavailableError, match=re.escape(cause)):
        MODEL.backend.settings(options(template, *flags))


def test_mistrals_chat_moves_its_clip_and_has_no_variables():
    flags = ["--task_id", "-", "--model_id", str(tiny.checkpoint("voxtral_transformers"))]
    baseline, with_clip = prompts(build_parser(MODEL).parse([*flags, "--audio_position", "after"]))
    assert baseline == "<s>[INST]Why?[/INST]"
    assert with_clip == "<s>[INST]Why?[BEGIN_AUDIO]" + "[AUDIO]" * 375 + "[/INST]"
    with pytest.raises(ModelUnavailableError, match="Drop --template_arg"):
        MODEL.backend.settings(build_parser(MODEL).parse([*flags, "--template_arg", "think=true"]))


def test_the_cascade_has_the_same_date_and_takes_arguments(options):
    flags = ["--template_arg", "enable_thinking=true", "--asr_model_id", str(tiny.checkpoint("qwen2audio"))]
    chosen = options(DATE + templates.PRINTS_A_STRING + THINKING, *flags, model=CASCADE)
    assert prompts(chosen, CASCADE.backend)[0] == f"Today is 26 Jul 2024. {user_turn('Why?')}<think>"
    settings = CASCADE.backend.settings(chosen)
    assert (settings["template_date"], settings["template_args"]) == ("2024-07-26", {"enable_thinking": True})


def test_desta_has_the_same_date_inside_its_package(options, tmp_path):
    import json
    from types import SimpleNamespace

    from transformers import AutoTokenizer

    from audio_interference.engines.desta import _LoadedDesta
    from inference_desta import MODEL as DESTA

    tokenizer = AutoTokenizer.from_pretrained(llm := options(DATE).model_id)

    def generate(chats, **_):
        return SimpleNamespace(text=tokenizer.apply_chat_template(chats, tokenize=False), audios=[], generated_ids=[[]])

    (answer,) = _LoadedDesta(SimpleNamespace(generate=generate), DESTA.backend.prompt).answer([Request(id="", text="")])
    assert answer.text == "Today is 26 Jul 2024. "
    assert str(datetime.now().year) in generate([[{"role": "user", "content": ""}]]).text[0]

    (tmp_path / "config.json").write_text(json.dumps({"llm_model_id": llm}))
    assert DESTA.backend.settings(SimpleNamespace(model_id=str(tmp_path)))["template_date"] == "2024-07-26"
