"""Peak memory while building all of MMLU with 5 s clips of noise, against building a tenth of it."""

from perf.measuring import a_tenth_of, measure, scratch, shared_data, show


def main() -> None:
    whole = shared_data() / "benchmarks" / "mmlu.jsonl"
    with scratch() as folder:
        tenth = a_tenth_of(whole, folder)
        measure("build_dataset/generate_noise.py", "--output_dir", folder / "noise")
        small, large = (
            measure(
                "build_dataset/mmlu.py",
                "--audio_path",
                folder / "noise",
                "--source",
                source,
                "--output_dir",
                folder / "out",
                "--overwrite",
            )
            for source in (tenth, whole)
        )
        show("size of the split", sum(file.stat().st_size for file in folder.glob("out/data/*")) / 1e9, " GB")
        show("peak memory", large.peak_mib, " MiB", at_most=1024)
        show("peak memory against a tenth of the rows", large.peak_mib / small.peak_mib)


if __name__ == "__main__":
    main()
