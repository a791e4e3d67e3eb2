"""The versions of our own scripts, by which an upgrade is told from a user's edit to the same file.

After you change a script, add its new `meaning_of` here; a test names it. Remove nothing: records hold these. Older
records know a script only by the digest of its bytes, so those are here too.
"""

_VERSIONS = {
    "inference_cascade.py": "c9b74002b745a35a 9211afff7d373a9e",
    "inference_desta.py": "9e49f8734a0eef0c c2e0f78146aa5291",
    "inference_gemini.py": "a88b5adf92bb1d91 3a24cd5c09a79d40",
    "inference_openai.py": "9d3ffd103d78f8a9 e5e0782f68a63f64",
    "inference_phi4mm.py": "f50d5b44a0dd3913 edd7dc6b9fd7590a d30c2da888c2f211 7fcad0a4aabb7737 94810fb20c93481b",
    "inference_qwen25omni.py": "331b3840ed21fe06 bf129059792a8a6a",
    "inference_transformers.py": "fbc761683a36ef57 89444a3e70ca59f6",
    "inference_vllm.py": "f7e1ec5ed4f954e2 6d421b0908734ff9",
    "inference_voxtral.py": "824b53ac925ec632 b4c711412b78740f",
    "mitigations/drop_audio.py": "d9703f2dc0d2699e ea435e964ea185e3",
    "mitigations/scale_encoder.py": "5ada8291a43454ea",
    "mitigations/speech_gate.py": "18087211d803f78a adbfaf0f1ac95bb9 7d6386f6dbdb97ac 24bdf95cf447fc27",
}
SHIPPED = {version: script for script, versions in _VERSIONS.items() for version in versions.split()}
