"""The rate, lengths and levels of clips."""

SAMPLING_RATE = 16_000
MIN_SECONDS = 0.1  # audio encoders fail on less than a few frames
MAX_SECONDS = 300  # the most that Qwen2.5-Omni hears
MIN_DBFS = -200
MIN_16_BIT_DBFS = -84  # two steps
MAX_NOISE_DBFS = -13  # louder noise passes full scale, and is no longer Gaussian once it is cut there
MAX_PEAK = 16  # floats may pass full scale, which is 1. Samples beyond this are on the scale of integers
SPEECH_DBFS = -26  # the level that tests of telephony give speech


def rms_at(dbfs: float) -> float:
    """Of Gaussian noise, this is the standard deviation."""
    return 10 ** (dbfs / 20)
