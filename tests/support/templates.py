"""Chat templates with the habits of published ones, and copies of a tiny checkpoint that have them."""

import shutil

from tests.support import tiny

CLIP = "<|audio_bos|><|AUDIO|><|audio_eos|>"


def _turns(content):
    turn = "<|im_start|>{{ turn.role }}\n" + content + "<|im_end|>\n"
    return "{% for turn in messages %}" + turn + "{% endfor %}{{ '<|im_start|>assistant\\n' }}"


def with_parts(clip=CLIP, text="{{ part.text }}"):
    part = "{% if part.type == 'audio' %}" + clip + "{% else %}" + text + "{% endif %}"
    return _turns("{% for part in turn.content %}" + part + "{% endfor %}")


PLAIN = with_parts()
LABELLED = with_parts(f"Audio 1: {CLIP}\n")
PRINTS_A_STRING = _turns("{{ turn.content }}")
ADDS_TO_A_STRING = _turns("{{ turn.content + '' }}")
DATE = "Today is {{ strftime_now('%d %b %Y') }}. "
THINKING = "{% if enable_thinking %}<think>{% endif %}"
HAS_CLIP = "messages[-1].content | length > 1"


def checkpoint_with(template, folder):
    shutil.copytree(tiny.checkpoint("qwen2audio"), folder)
    (folder / "chat_template.jinja").write_text(template)
    return folder


def user_turn(content):
    return f"<|im_start|>user\n{content}<|im_end|>\n<|im_start|>assistant\n"
