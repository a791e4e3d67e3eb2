"""Telling a model's thinking from its reply."""

from audio_interference.answers.reading.patterns import pattern

_OPENING, _CLOSING = "<think>", "</think>"
_NAME = r"(?:\w{1,9}:)?(?:think|thinking|thoughts?)"
_TAG_OPENS = pattern(
    rf"<(?:(?i:\|?(?:begin_of_|start_)?{_NAME}\|?>)"
    r"|\|channel>thought|unused94>"  # Gemma
    r"|\|channel\|>analysis)"  # gpt-oss
)
_TAG_CLOSES = pattern(
    rf"<(?:(?i:\|?(?:/|end_of_|end_){_NAME}\|?>)"
    r"|channel\|>|unused95>"  # Gemma
    r"|\|channel\|>final(?:<\|message\|>)?)"  # gpt-oss
)
# A prompt may ask for these sections. Unlike a thought, one can be all of a finished reply.
_WORKING_TAG = pattern("<(/?)(?i:reasoning|reason|analysis|planning|scratchpad)>")
_ENDS_IN_ANSWER = pattern(r"(?i)<(answer|conclusion|response)>[^<]*+</\1>\s*+\Z")
_THINKING_ALOUD = pattern(r"\s*+(?:thought\n|Thinking Process:|(?:Okay|Ok|OK|Alright|Hmm+|Got it)[,.]|The user\b)")
_BARE_CHANNEL = pattern(r"\A\s*+analysis(?=[A-Z])")
_SECOND_THOUGHT = pattern(r"(?:Wait|But wait|Hmm+|Hold on)\b")


def without_thinking(response: str, truncated: bool | None = None) -> str:
    text = _in_one_format(response)
    if "<" not in text:
        return text
    text = _outside_thoughts(text)
    if not _WORKING_TAG.search(text):
        return text
    reply = _outside_thoughts(_WORKING_TAG.sub(r"<\1think>", text))
    return reply if reply.strip() or truncated else text


def is_cut_thought(response: str) -> bool:
    """Whether a response that was cut off sounds like a thought whose opening tag was in the prompt."""
    if not (_THINKING_ALOUD.match(response) or _SECOND_THOUGHT.search(response)):
        return False
    return _CLOSING not in _in_one_format(response)


def ends_in_opening_tag(prompt: str) -> bool:
    return _in_one_format(prompt).rstrip().endswith(_OPENING)


def with_opening_tag(response: str) -> str:
    """The response to a prompt that ends in the tag, as it would be had the model opened the thought itself."""
    return _OPENING + _in_one_format(response)


def _in_one_format(text: str) -> str:
    """With every model's marks written as <think> and </think>. Looking for one character first is far quicker."""
    if "<" in text:
        text = _TAG_CLOSES.sub(_CLOSING, _TAG_OPENS.sub(_OPENING, text))
    if "◁" in text:  # Kimi
        text = text.replace("◁think▷", _OPENING).replace("◁/think▷", _CLOSING)
    if "K" in text and "THINK]" in text:  # Mistral
        text = text.replace("[THINK]", _OPENING).replace("[/THINK]", _CLOSING)
    if "analysis" in text[:12]:  # gpt-oss without its special tokens
        text = _BARE_CHANNEL.sub(_OPENING, text).replace("assistantfinal", _CLOSING)
    return text


def _outside_thoughts(text: str) -> str:
    if "think>" not in text:
        return text
    *thoughts, last = text.split(_CLOSING)
    # Some templates open the block in the prompt, so a closing tag alone also ends a thought.
    kept = [part.partition(_OPENING)[0] for part in thoughts if _OPENING in part]
    reply, _, unclosed = last.partition(_OPENING)
    if answer := _ENDS_IN_ANSWER.search(unclosed):  # the model forgot to close its thought
        reply += answer[0]
    return "\n".join([*kept, reply])
