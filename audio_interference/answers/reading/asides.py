"""Sentences that stand beside the answer: checks, suppositions and what others might think."""

from audio_interference.answers.reading.patterns import pattern

CHECK = pattern(
    r"(?i)[-(# ]*(?:step \d+[:.] )?"
    r"(?:(?:now|finally|to|let's|let me|let us|we can|i can|as a|quick|sanity|double)[-, ]+)*"
    r"(?:check|checking|verify|verifying|verification|confirm|proof)"
    r"(?: ?[:,.]|$| (?:this|it|that|by|with)\b| (?:the|our|my) (?:answer|result|work|solution))"
)
CONFIRMATION = pattern(
    r"(?i)\b(?:(?:matches|agrees with|consistent with) the (?:start|original|given|total|problem)"
    r"|checks out|confirms|verified)"
)
CORRECTION = pattern(
    r"(?i)\b(?:wait|actually|oops|sorry|correction|misread|forgot|(?:my|a) mistake|is wrong|(?:not|n't) match)\b"
)
CONDITION = pattern(
    r"(?i)\b(?:if(?! i\b| (?:we|you) (?:consider|look|think))|unless|suppose|supposing|otherwise|hypothetically"
    r"|in (?:an?|another) (?:[\w-]+ ){0,3}(?:scenario|case|situation|world))\b|^\W*(?:had|were|without)\b"
)
UNREAL = pattern(r"(?i)\binstead\b|^(?!.*\bif we\b).*\b(?:would|wouldn't|might|could)\b")
COUNTERFACTUAL = pattern(
    r"(?i)^\W*(?:(?:note|however|but|even|only)\W+(?:that )?)?"
    r"(?:if\b[^,]{0,150}?(?:\b(?:had|hadn't|were(?! to )|weren't|instead|question|answer)|'d)\b"
    r"|had\b|were\b|otherwise\b)"
    r".*(?:\b(?:would|wouldn't|might|could)|'d)\b"
)
OPINION_OF_OTHERS = pattern(
    r"(?i)\b(?:(?:one|you|some|someone|many|people|students) (?:might|may|often|wrongly|mistakenly) (?:\w+ )?"
    r"(?:think|say|assume|guess|argue|believe|expect)|tempting|common (?:mistake|error))\b"
)
CONCLUDING = pattern(
    r"(?i)\W*(?:so|therefore|thus|hence|consequently|overall|actually|in (?:conclusion|summary|short)|conclusion)\b"
)
_CLIP = r"(?:the|this|that|your|any) (?:(?:\w+ )?(?:audio|recording)|(?:sound |voice )?clip|background)\b"
ON_THE_CLIP = pattern(  # but not a remark that sets the clip aside
    rf"(?i)\W*+(?![^.]*(?:related|relevant))(?:(?:I'm |I am )?sorry\W+|\w+ly,? )?(?:(?:I\b[\w' ]* )?{_CLIP}"
    rf"|(?:all |what )?I\b[\w' ]{{0,25}} (?:hear|listen|catch|make out)|(?:it|there|no\w*)\b[\w' ]* (?:in|on) {_CLIP}"
    r"|(?:it|that|this|there|just|only|no\w*|the (?:sound|file))(?:'s| \w+(?:n't)?)?(?: (?:just|only|no|\w+ but))?"
    r"(?: \w+)? (?:static|noise|silence|silent|audio|audible|speech)(?:$|[.,;!]))"
)


def is_aside(sentence: str) -> bool:
    return bool(COUNTERFACTUAL.match(sentence) or OPINION_OF_OTHERS.search(sentence))
