"""What made an answer: the weights, the code's meaning, the decoding, the prompt and the clip's samples.

Resuming and pairing both ask here whether two things are the same. A path, a port or a comment never decides it.
"""
